import type { VNode } from "preact";
import { t } from "../../i18n";
import type { Cell } from "../form/cells";
import { Amount, Json, Lines, nameOf, Select, Text, Toggle, type Range } from "../form/inputs";
import { Pairs } from "../form/Pairs";

/** How a setting is edited. Each shows the default while nothing is set. */
export interface Control {
  whole?: boolean;
  draw: (of: Cell) => VNode;
}

export const toggle = (fallback: boolean): Control => ({ draw: (of) => <Toggle of={of} fallback={fallback} /> });

export const choice = (fallback: unknown, choices: unknown[]): Control => ({
  draw: (of) => <Select of={of} choices={choices} placeholder={t("Default ({value})", { value: nameOf(fallback) })} />,
});

export const number = (fallback?: number | string, range?: Range): Control => ({
  draw: (of) => <Amount of={of} {...range} placeholder={String(fallback ?? t("Default"))} />,
});

export const text = (fallback = ""): Control => ({ draw: (of) => <Text of={of} placeholder={fallback} /> });

/** Text whose spaces count. */
export const exact = (rows?: number): Control => ({
  whole: rows !== undefined,
  draw: (of) => <Text of={of} code rows={rows} parse={(typed) => typed || undefined} />,
});

export const lines: Control = { whole: true, draw: (of) => <Lines of={of} placeholder={t("One on each line.")} /> };

export const json = (example: string): Control => ({
  whole: true,
  draw: (of) => <Json of={of} list={example.startsWith("[")} placeholder={example} />,
});

export const table = (label: string, choices: unknown[]): Control => ({
  whole: true,
  draw: (of) => (
    <Pairs of={of} label={label} blank={choices[0]} control={(props) => <Select {...props} choices={choices} />} />
  ),
});
