import type { VNode } from "preact";
import { language, t } from "../i18n";
import { compact, dollars } from "../i18n/format";
import { Button, CopyButton, Switch } from "../kit/controls";
import { Dialog } from "../kit/Dialog";
import { useLoad } from "../kit/hooks";
import { attempt } from "../kit/toasts";
import type { protocol } from "../wire/types.gen";
import { useChat } from "./store";
import "./sessionInfo.css";

export function SessionInfo({ onClose }: { onClose: () => void }): VNode {
  const chat = useChat();
  const { stats, state, running } = chat.status.value;
  const context = useLoad(() => chat.send("get_context", {}), [state.messageCount]);
  const count = (n: number): string => n.toLocaleString(language.value);
  const totals = [
    [t("Cost"), dollars(stats.cost)],
    [t("Your messages"), count(stats.userMessages)],
    [t("Replies"), count(stats.assistantMessages)],
    [t("Tool calls"), count(stats.toolCalls)],
    [t("Tokens in"), count(stats.tokens.input)],
    [t("Tokens out"), count(stats.tokens.output)],
    [t("Read from the cache"), count(stats.tokens.cacheRead)],
    [t("Written to the cache"), count(stats.tokens.cacheWrite)],
  ];
  const places = [
    [t("Id"), stats.sessionId],
    [t("File"), stats.sessionFile ?? ""],
  ] as const;
  const compactNow = (): void => {
    attempt(chat.send("compact", {}));
    onClose();
  };
  const footer = (
    <>
      <label class="auto-compact">
        <Switch
          checked={state.autoCompactionEnabled}
          onChange={(enabled) => attempt(chat.send("set_auto_compaction", { enabled }))}
        />
        {t("Compact automatically")}
      </label>
      <Button disabled={running} onClick={compactNow}>
        {t("Compact now")}
      </Button>
    </>
  );
  return (
    <Dialog title={t("Context and cost")} onClose={onClose} footer={footer}>
      <div class="session-info" aria-busy={!context.value && !context.error}>
        {context.value && <Context context={context.value} />}
        {context.value?.sources && <Sources sources={context.value.sources} />}
        <dl>
          {totals.map(([name, value]) => (
            <div>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        <dl class="places">
          {places.map(([name, value]) => (
            <div>
              <dt>{name}</dt>
              <dd>
                <code>{value}</code>
                <CopyButton text={value} />
              </dd>
            </div>
          ))}
        </dl>
      </div>
    </Dialog>
  );
}

function Context({ context: { parts, contextWindow } }: { context: protocol.ContextParts }): VNode {
  const sum = (some: protocol.ContextPart[]): number => some.reduce((total, { tokens }) => total + tokens, 0);
  const groups = Object.entries({
    prompt: t("System prompt"),
    tools: t("Tools"),
    files: t("Files"),
    messages: t("Messages"),
  }).map(([group, name]) => ({ group, name, tokens: sum(parts.filter((part) => part.group === group)) }));
  return (
    <section>
      <p>{t("{used} of {window} tokens", { used: compact(sum(parts)), window: compact(contextWindow) })}</p>
      <div class="context-bar">
        {groups.map(({ group, tokens }) => (
          <span class={`part-${group}`} style={{ width: `${(100 * tokens) / contextWindow}%` }} />
        ))}
      </div>
      <dl>
        {groups.map(({ group, name, tokens }) => (
          <div>
            <dt>
              <span class={`swatch part-${group}`} /> {name}
            </dt>
            <dd>{compact(tokens)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

/** Where the instructions, skills, commands and agents come from. */
function Sources({ sources }: { sources: protocol.Source[] }): VNode {
  const { cwd } = useChat().status.value.workspace;
  const short = (path: string): string =>
    path.startsWith(cwd) && /[\\/]/.test(path.charAt(cwd.length)) ? path.slice(cwd.length + 1) : path;
  const kinds: Record<string, string> = { skills: t("Skills"), commands: t("Commands"), agents: t("Agents") };
  const note = ({ kind, importedBy, names }: protocol.Source): string | undefined => {
    if (importedBy) return t("imported by {path}", { path: short(importedBy) });
    return kind === "folder" ? t("for work in its folder") : names?.join(", ");
  };
  return (
    <dl class="sources">
      {sources.map((source) => (
        <div>
          <dt>{kinds[source.kind] ?? t("Instructions")}</dt>
          <dd>
            <code>{short(source.path)}</code> <span class="muted">{note(source)}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}
