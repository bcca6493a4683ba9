import { Hourglass, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../chat/store";
import { plural, t } from "../i18n";
import { duration } from "../i18n/format";
import { Button } from "../kit/controls";
import { useNow } from "../kit/hooks";
import { attempt } from "../kit/toasts";
import type { wait } from "../wire/types.gen";
import { useFolding, Widget } from "./Widget";

const peekMs = 400;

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
  const [watched, setWatched] = useState<number>();
  return (
    <ul>
      {entries.map(({ kind, id, agent, text, since = now, until = now }) => (
        <li key={`${kind} ${id}`}>
          <div class="line">
            {kind === "job" ? <SquareTerminal /> : <Hourglass />}
            <span class="ellipsis grows" title={text}>
              {kind === "job" ? <code>{text}</code> : text} <span class="muted">{agent}</span>
            </span>
            <span class="figures">
              {kind === "job" ? duration(now - since) : t("{time} left", { time: duration(until - now) })}
            </span>
            {kind === "job" && (
              <Button
                kind="quiet"
                aria-expanded={watched === id}
                onClick={() => setWatched(watched === id ? undefined : id)}
              >
                {t("Output")}
              </Button>
            )}
            <Button kind="quiet" onClick={() => attempt(chat.act("wait.end", { kind, id }))}>
              {kind === "job" ? t("Stop") : t("Interrupt")}
            </Button>
          </div>
          {kind === "job" && watched === id && <JobOutput id={id} />}
        </li>
      ))}
    </ul>
  );
}

/** The end of what a job prints. It follows that until the person scrolls up. */
function JobOutput({ id }: { id: number }): VNode {
  const chat = useChat();
  const [text, setText] = useState("");
  const box = useRef<HTMLPreElement>(null);
  useEffect(() => {
    const look = async (): Promise<void> => {
      const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
      if (scrollHeight - scrollTop - clientHeight < 4)
        setText((await chat.act("wait.output", { kind: "job", id })).text);
    };
    attempt(look());
    const timer = setInterval(() => void look().catch(() => undefined), peekMs);
    return () => clearInterval(timer);
  }, [id]);
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), [text]);
  return (
    <pre ref={box} class="output job-output" tabIndex={0}>
      {text || t("No output yet.")}
    </pre>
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
