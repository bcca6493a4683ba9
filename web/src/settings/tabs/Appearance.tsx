import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { t } from "../../i18n";
import { Button, Notice } from "../../kit/controls";
import { useLoad } from "../../kit/hooks";
import { messageOf } from "../../kit/toasts";
import { call, inEditor } from "../../wire/client";
import type { preferences as wire } from "../../wire/types.gen";
import type { Cell } from "../form/cells";
import { pageForm } from "../form/drafts";
import { Card, Row, Section } from "../form/fields";
import { Labelled, Prose, Select } from "../form/inputs";
import { Loaded, Page, Path, Problems } from "../Page";

const fontSizes = Array.from({ length: 25 }, (_, i) => 8 + i);
const mermaidThemes: wire.MermaidTheme[] = ["default", "neutral", "dark", "forest", "base"];

export function Appearance(): VNode {
  return (
    <Loaded load={() => call("preferences.about", {})}>
      {(about, refresh) => <Choices about={about} refresh={refresh} />}
    </Loaded>
  );
}

function Choices({ about, refresh }: { about: wire.About; refresh: () => Promise<unknown> }): VNode {
  const [failure, setFailure] = useState<unknown>();
  const save = async (key: string, value: unknown): Promise<void> => {
    await call("preferences.save", { key, value });
    await refresh();
  };
  const cell = (key: keyof wire.Values): Cell => ({
    value: about.values[key],
    set: (value) => void save(key, value).then(() => setFailure(undefined), setFailure),
  });
  const named = <T extends string>(key: keyof wire.Values, names: Record<T, string>): VNode => (
    <Select of={cell(key)} choices={Object.keys(names)} name={(value: T) => names[value]} />
  );
  return (
    <Page title={t("Appearance")} intro={t("Changes here take effect at once.")}>
      <Problems of={about.problems} />
      {failure !== undefined && <Notice tone="danger">{messageOf(failure)}</Notice>}
      <Card>
        <Row label={t("Language")}>
          {named<wire.Language>("language", { auto: t("Automatic"), en: "English", "zh-cn": "简体中文" })}
        </Row>
        {!inEditor && (
          <Row label={t("Theme")}>
            {named<wire.Theme>("theme", {
              auto: t("Automatic"),
              light: t("Light"),
              dark: t("Dark"),
              highContrast: t("High contrast"),
            })}
          </Row>
        )}
      </Card>
      <Section title={t("Chat")}>
        <Card>
          <Row label={t("Font size")}>
            <Select of={cell("chatFontSize")} choices={fontSizes} />
          </Row>
          <Row label={t("Send with")} help={t("With Ctrl+Enter, which is ⌘+Enter on a Mac, Enter starts a new line.")}>
            {named<wire.SendShortcut>("chatSendShortcut", { enter: "Enter", ctrlEnter: "Ctrl+Enter" })}
          </Row>
          <Row label={t("Diagram theme")}>
            <Select of={cell("chatMermaidTheme")} choices={mermaidThemes} />
          </Row>
          <Background path={about.values.chatBackgroundImage} save={(path) => save("chatBackgroundImage", path)} />
          <Row label={t("Background opacity")}>
            <Opacity of={cell("chatBackgroundOpacity")} />
          </Row>
        </Card>
      </Section>
      <Path of={about.path} />
    </Page>
  );
}

function Background({ path, save }: { path: string; save: (path?: string) => Promise<void> }): VNode {
  const form = pageForm("appearance/image", { path });
  const [refusal, setRefusal] = useState<unknown>();
  const image = useLoad((abort) => call("preferences.background", {}, abort), [path]);
  const apply = (): void => {
    setRefusal(undefined);
    save(form.value.path.trim() || undefined).then(form.settle, setRefusal);
  };
  const problem = form.dirty ? refusal : image.error;
  return (
    <Row
      whole
      label={t("Background image")}
      help={t("The absolute path of a PNG, JPEG, GIF or WebP file of up to 10 MB.")}
    >
      <div
        class="settings-inline"
        onKeyDown={(event) => event.key === "Enter" && event.target instanceof HTMLInputElement && apply()}
      >
        {image.value?.data && (
          <img class="settings-thumb" alt="" src={`data:${image.value.mimeType};base64,${image.value.data}`} />
        )}
        <Prose of={form.cell("path")} code />
        <Button disabled={!form.dirty} onClick={apply}>
          {t("Apply")}
        </Button>
      </div>
      {problem !== undefined && <Notice tone="danger">{messageOf(problem)}</Notice>}
    </Row>
  );
}

function Opacity({ of }: { of: Cell }): VNode {
  const [dragged, setDragged] = useState<number>();
  const percent = dragged ?? Math.round(Number(of.value) * 100);
  return (
    <div class="settings-inline settings-slider">
      <input
        {...useContext(Labelled)}
        type="range"
        step={5}
        value={percent}
        onInput={(event) => setDragged(event.currentTarget.valueAsNumber)}
        onChange={(event) => of.set(event.currentTarget.valueAsNumber / 100)}
      />
      <span class="settings-help">{percent}%</span>
    </div>
  );
}
