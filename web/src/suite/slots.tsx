import { Blocks } from "lucide-preact";
import type { VNode } from "preact";
import { useChat } from "../chat/store";
import { t } from "../i18n";
import type { chats, protocol } from "../wire/types.gen";
import { registry, type Slots } from "./registry";
import { useFolding, Widget } from "./Widget";

/** The plugins' own components for one place. */
export function Slot({ name }: { name: keyof Slots }): VNode {
  return <>{[...registry].map(([id, { [name]: Component }]) => Component && <Component key={id} />)}</>;
}

/** Reports whether a plugin has work that a reload waits for. */
export function delaysReload({ texts }: chats.Status): boolean {
  return Object.keys(texts).some((id) => registry.get(id)?.delaysReload);
}

function unregistered<T>(byPlugin: Record<string, T>): [string, T][] {
  return Object.entries(byPlugin).filter(([id]) => !registry.has(id));
}

/** The widgets of the plugins that have no component. */
export function TextWidgets({ place }: { place: protocol.Place }): VNode {
  const widgets = unregistered(useChat().status.value.widgets).filter(([, widget]) => widget.place === place);
  return (
    <>
      {widgets.map(([id, { lines }]) => (
        <TextWidget key={id} id={id} lines={lines} />
      ))}
    </>
  );
}

function TextWidget({ id, lines }: { id: string; lines: string[] }): VNode {
  const folding = useFolding(`plugin:${id}`);
  return (
    <Widget icon={Blocks} title={id} summary={!folding.open && lines.find(Boolean)} folding={folding}>
      <pre class="widget-lines">{lines.join("\n")}</pre>
    </Widget>
  );
}

/** The status lines of the plugins that have no component. */
export function StatusLines(): VNode | null {
  const texts = unregistered(useChat().status.value.texts);
  if (texts.length === 0) return null;
  return (
    <ul class="status-lines" aria-label={t("Plugins' status")} tabIndex={0}>
      {texts.map(([id, text]) => (
        <li key={id} class="ellipsis" title={text}>
          <strong>{id}</strong> {text}
        </li>
      ))}
    </ul>
  );
}
