import type { VNode } from "preact";
import { fromGo, t } from "../../i18n";
import { Badge } from "../../kit/controls";
import { call } from "../../wire/client";
import type { plugin, settingsGeneral as wire } from "../../wire/types.gen";
import { at, textOf, type Cell } from "../form/cells";
import { pageForm } from "../form/drafts";
import { Card, Fold, Row } from "../form/fields";
import { Amount, Lines, Prose, Select, Toggle } from "../form/inputs";
import { SaveBar } from "../form/SaveBar";
import { Loaded, Page, Path, Problems } from "../Page";
import { Extensions } from "./Extensions";

export function Plugins(): VNode {
  return (
    <Loaded load={() => call("plugins.list", {})}>
      {({ plugins, values, problems, path }, refresh) => {
        const form = pageForm("plugins/form", values);
        const save = (overwrite: boolean): Promise<unknown> =>
          call("plugins.save", { was: form.start, values: form.value, overwrite });
        return (
          <Page
            title={t("Plugins")}
            intro={t("The built-in features. Each works without the others.")}
            bar={<SaveBar form={form} save={save} refresh={refresh} />}
          >
            <Problems of={problems} />
            <div class="settings-section">
              {plugins.map((plugin) => (
                <Plugin key={plugin.id} plugin={plugin} of={form.cell(plugin.id)} />
              ))}
            </div>
            <Extensions />
            <Path of={path} />
          </Page>
        );
      }}
    </Loaded>
  );
}

function Plugin({ plugin: { id, description, required, fields }, of }: { plugin: wire.Plugin; of: Cell }): VNode {
  return (
    <div role="group" aria-label={id}>
      <Card>
        <Row label={id} help={fromGo(description)} notes={required && <Badge>{t("Always on")}</Badge>}>
          <fieldset class="settings-switch" disabled={required}>
            <Toggle of={at(of, "enabled")} />
          </fieldset>
        </Row>
        {fields.length > 0 && (
          <Fold title={t("Settings")} note={fields.map(({ key }) => key).join(", ")} holds={of.value}>
            <div class="settings-rows">
              {fields.map((field) => (
                <Row
                  key={field.key}
                  label={fromGo(field.help)}
                  notes={<code class="settings-help">{field.key}</code>}
                  whole={Array.isArray(field.default)}
                >
                  <Control field={field} of={at(of, field.key)} />
                </Row>
              ))}
            </div>
          </Fold>
        )}
      </Card>
    </div>
  );
}

function Control({ field, of }: { field: plugin.Field; of: Cell }): VNode {
  if (field.choices) return <Select of={of} choices={field.choices} />;
  switch (typeof field.default) {
    case "boolean":
      return <Toggle of={of} />;
    case "number":
      return <Amount of={of} min={field.min} max={field.max} placeholder={textOf(field.default)} />;
    case "string":
      return <Prose of={of} />;
    default:
      return <Lines of={of} placeholder={t("One on each line.")} />;
  }
}
