import type { VNode } from "preact";
import { fromGo, t } from "../../i18n";
import type { config } from "../../wire/types.gen";
import { textOf, type Cell } from "../form/cells";
import { Amount, Json, Lines, nameOf, Select, Text, Toggle } from "../form/inputs";
import { Pairs } from "../form/Pairs";

/** Reports whether a setting's control needs the whole width of its row. */
export function isWide({ kind, example }: config.Setting): boolean {
  return example !== undefined || ["code", "list", "table"].includes(kind);
}

/** Edits a setting as Go declares it, and shows the default while nothing is set. */
export function Control({ setting, of }: { setting: config.Setting; of: Cell }): VNode {
  const { kind, default: fallback, unset, example, choices = [], min, max, word } = setting;
  const placeholder = example ?? (unset ? fromGo(unset) : textOf(fallback));
  switch (kind) {
    case "toggle":
      return <Toggle of={of} fallback={fallback === true} />;
    case "choice":
      return <Select of={of} choices={choices} placeholder={t("Default ({value})", { value: nameOf(fallback) })} />;
    case "number":
      return <Amount of={of} min={min} max={max} word={word} placeholder={placeholder || t("Default")} />;
    case "text":
      return <Text of={of} placeholder={placeholder} />;
    case "code":
      return <Text of={of} code rows={1} parse={(typed) => typed || undefined} />;
    case "list":
      return <Lines of={of} placeholder={t("One on each line.")} />;
    case "json":
      return <Json of={of} list={placeholder.startsWith("[")} placeholder={placeholder} />;
    case "table":
      return (
        <Pairs
          of={of}
          label={t("As provider/model.")}
          blank={choices[0]}
          control={(props) => <Select {...props} choices={choices} />}
        />
      );
  }
}
