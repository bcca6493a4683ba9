import { signal } from "@preact/signals";
import { SearchX, Undo2 } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { fromGo, t } from "../../i18n";
import { Badge, Empty, IconButton, Notice } from "../../kit/controls";
import { call } from "../../wire/client";
import type { config, settingsGeneral as wire } from "../../wire/types.gen";
import { at, hasInvalid, type Cell } from "../form/cells";
import { hasEdits, pageForm } from "../form/drafts";
import { Card, Row, Section, Segments } from "../form/fields";
import { Prose } from "../form/inputs";
import { discard, SaveBar } from "../form/SaveBar";
import { Loaded, Page, Path, Problems } from "../Page";
import { Control, isWide } from "./controls";

const view = signal<"form" | "text">("form");

interface Props {
  file: wire.File;
  refresh: () => Promise<unknown>;
}

export function General(): VNode {
  return (
    <Loaded load={() => call("settings.read", {})}>{(file, refresh) => <Views file={file} refresh={refresh} />}</Loaded>
  );
}

function Views({ file, refresh }: Props): VNode {
  const form = pageForm("settings/form", { values: file.values });
  const text = pageForm("settings/text", { text: file.text });
  const editor = useRef<HTMLDivElement>(null);
  const asText = view.value === "text" || text.dirty || file.values === undefined;
  const choose = async (chosen: "form" | "text"): Promise<void> => {
    await (asText ? discard(text) : discard(form));
    if (!hasEdits("settings/")) view.value = chosen;
  };

  const saveForm = (overwrite: boolean): Promise<unknown> =>
    call("settings.save", { was: form.start.values, values: form.value.values ?? {}, overwrite });
  const saveText = (overwrite: boolean): Promise<unknown> =>
    call("settings.saveText", { was: text.start.text, text: text.value.text, overwrite });
  const pointAt = (message: string): void => placeCaret(editor.current?.querySelector("textarea"), message);
  const views = (
    <Segments
      label={t("View")}
      value={asText ? "text" : "form"}
      choose={(chosen) => void choose(chosen)}
      choices={[
        ["form", t("Form")],
        ["text", "JSON"],
      ]}
    />
  );
  return (
    <Page
      title={t("Settings")}
      intro={t("Shared with Pi. Those marked “Pi only” have no effect in Archimedes.")}
      action={file.values !== undefined && views}
      bar={
        asText ? (
          <SaveBar key="text" form={text} save={saveText} refresh={refresh} onFailure={pointAt} />
        ) : (
          <SaveBar key="form" form={form} save={saveForm} refresh={refresh} />
        )
      }
    >
      <Problems of={file.problems} />
      {asText ? (
        <div ref={editor} class="settings-section">
          {file.values === undefined && <Notice>{t("The form is back once the file is valid JSON.")}</Notice>}
          <Prose of={text.cell("text")} label="settings.json" rows={20} code placeholder="{}" />
          {text.value.text.includes("[hidden:") && (
            <p class="settings-help">
              {t("Each [hidden:…] stands for a stored secret, which stays unless you replace it.")}
            </p>
          )}
        </div>
      ) : (
        <Groups of={form.cell("values")} file={file} />
      )}
      <Path of={file.path} />
    </Page>
  );
}

/** Moves to the place that a refusal names. */
function placeCaret(area: HTMLTextAreaElement | null | undefined, message: string): void {
  const [, line, column] = /line (\d+), column (\d+)/.exec(message) ?? [];
  if (!area || !line) return;
  const before = area.value.split("\n").slice(0, Number(line) - 1);
  const offset = before.reduce((sum, text) => sum + text.length + 1, Number(column) - 1);
  area.setSelectionRange(offset, offset);
  area.focus();
}

function Groups({ of, file: { sections, outranked } }: { of: Cell; file: wire.File }): VNode {
  const [query, setQuery] = useState("");
  const words = query.toLowerCase().split(/\s+/);
  const cellOf = (key: string): Cell => at(of, ...key.split("."));
  const groups = sections
    .map(({ title, settings }) => ({
      title: fromGo(title),
      settings: settings
        .map((setting) => ({ ...setting, label: fromGo(setting.label), help: setting.help && fromGo(setting.help) }))
        .filter(({ key, label, help = "" }) => {
          const text = `${fromGo(title)} ${key} ${label} ${help}`.toLowerCase();
          return words.every((word) => text.includes(word)) || hasInvalid(cellOf(key).value);
        }),
    }))
    .filter(({ settings }) => settings.length > 0);
  const notes = ({ key, label, piOnly }: config.Setting): ComponentChildren => (
    <>
      <code class="settings-help">{key}</code>
      {piOnly && <Badge>{t("Pi only")}</Badge>}
      {outranked.includes(key) && <Badge tone="warning">{t("The project sets it too")}</Badge>}
      {cellOf(key).value !== undefined && (
        <IconButton
          icon={Undo2}
          label={t("Reset {name}", { name: label })}
          onClick={() => cellOf(key).set(undefined)}
        />
      )}
    </>
  );
  return (
    <>
      <input
        class="input"
        type="search"
        aria-label={t("Search settings")}
        placeholder={t("Search settings")}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      {groups.length === 0 && <Empty icon={SearchX} title={t("Nothing matches")} />}
      {groups.map(({ title, settings }) => (
        <Section key={title} title={title}>
          <Card>
            {settings.map((setting) => (
              <Row
                key={setting.key}
                label={setting.label}
                help={setting.help}
                whole={isWide(setting)}
                notes={notes(setting)}
              >
                <Control setting={setting} of={cellOf(setting.key)} />
              </Row>
            ))}
          </Card>
        </Section>
      ))}
    </>
  );
}
