import { Hourglass, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { useChat } from "../chat/store";
import { plural, t } from "../i18n";
import { duration } from "../i18n/format";
import { Button } from "../kit/controls";
import { useNow } from "../kit/hooks";
import { attempt } from "../kit/toasts";
import type { wait } from "../wire/types.gen";
import { useFolding, Widget } from "./Widget";

export function Waits(): VNode | null {
  const entries = useChat().plugin("wait").value?.entries ?? [];
  const folding = useFolding("waits");
  if (entries.length === 0) return null;
  const jobs = entries.filter(({ kind }) => kind === "job").length;
  const waits = entries.length - jobs;
  const counts = [waits && plural(waits, "{n} wait", "{n} waits"), jobs && plural(jobs, "{n} job", "{n} jobs")];
  return (
    <Widget icon={Hourglass} title={t("Waits and jobs")} summary={counts.filter(Boolean).join(" · ")} folding={folding}>
      <Entries entries={entries} />
    </Widget>
  );
}

function Entries({ entries }: { entries: wait.Entry[] }): VNode {
  const chat = useChat();
  const now = useNow(1000);
  return (
    <ul>
      {entries.map(({ kind, id, agent, text, since = now, until = now }) => (
        <li key={`${kind} ${id}`} class="line">
          {kind === "job" ? <SquareTerminal /> : <Hourglass />}
          <span class="ellipsis grows" title={text}>
            {kind === "job" ? <code>{text}</code> : text} <span class="muted">{agent}</span>
          </span>
          <span class="figures">
            {kind === "job" ? duration(now - since) : t("{time} left", { time: duration(until - now) })}
          </span>
          <Button kind="quiet" onClick={() => attempt(chat.act("wait.end", { kind, id }))}>
            {kind === "job" ? t("Stop") : t("Interrupt")}
          </Button>
        </li>
      ))}
    </ul>
  );
}

/** Makes a job of the command that the agent is waiting for. */
export function ToBackground({ callId }: { callId: string }): VNode | null {
  const chat = useChat();
  if (!chat.plugin("wait").value?.foreground?.includes(callId)) return null;
  return (
    <div class="card-actions">
      <Button kind="quiet" onClick={() => attempt(chat.act("wait.background", {}))}>
        {t("Move to the background")}
      </Button>
    </div>
  );
}
