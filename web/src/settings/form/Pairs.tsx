import { Plus, X } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { Button, IconButton } from "../../kit/controls";
import { Invalid, objectOf, textOf, type Cell } from "./cells";
import { Problem, Prose, useTyped } from "./inputs";

interface Pair {
  id: string;
  name: string;
  value: unknown;
}

interface PairsProps {
  of: Cell;
  label: string;
  help?: string;
  /** The value of a new pair. */
  blank?: unknown;
  suggestions?: readonly string[];
  control: (props: { of: Cell; label: string }) => VNode;
}

let added = 0;

function format(value: unknown): Pair[] {
  return Object.entries(objectOf(value)).map(([name, value]) => ({ id: `=${name}`, name, value }));
}

/** An object, as rows of a name and a value. */
export function Pairs({ of, label, help, blank = "", suggestions, control }: PairsProps): VNode {
  const [pairs, type] = useTyped(of, format, (typed) => {
    const filled = typed.filter(({ name, value }) => name.trim() !== "" || value !== blank);
    const names = new Set(filled.map(({ name }) => name.trim()));
    if (names.has("") || names.size < filled.length) return new Invalid(typed, t("Each row needs a name of its own"));
    return filled.length > 0 ? Object.fromEntries(filled.map(({ name, value }) => [name.trim(), value])) : undefined;
  });
  return (
    <fieldset class="settings-field whole">
      <legend>{label}</legend>
      {pairs.map((pair, index) => {
        const change = (part: Partial<Pair>): void => type(pairs.with(index, { ...pair, ...part }));
        const name = pair.name || t("row {n}", { n: index + 1 });
        return (
          <div key={pair.id} class="settings-pair">
            <Prose
              code
              of={{ value: pair.name, set: (typed) => change({ name: textOf(typed) }) }}
              label={t("Name in row {n}", { n: index + 1 })}
              placeholder={t("Name")}
              suggestions={suggestions}
            />
            {control({
              of: { value: pair.value, set: (value = blank) => change({ value }) },
              label: t("Value of {name}", { name }),
            })}
            <IconButton icon={X} label={t("Remove {name}", { name })} onClick={() => type(pairs.toSpliced(index, 1))} />
          </div>
        );
      })}
      <Problem of={of} />
      <div class="settings-inline">
        <Button icon={Plus} onClick={() => type([...pairs, { id: String(added++), name: "", value: blank }])}>
          {t("Add a row")}
        </Button>
        {help && <p class="settings-help">{help}</p>}
      </div>
    </fieldset>
  );
}
