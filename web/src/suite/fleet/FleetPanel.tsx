import { Network, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { useChat } from "../../chat/store";
import { t } from "../../i18n";
import { dollars, sentence } from "../../i18n/format";
import { Button, Empty, Notice } from "../../kit/controls";
import { useKept } from "../../kit/kept";
import { attempt, report, toast } from "../../kit/toasts";
import { Panel } from "../Panel";
import { usePanel } from "../openPanel";
import { Picklist } from "../Picklist";
import { Conversation } from "./Conversation";
import { RunFigures, RunName, totals } from "./parts";
import { isLive, newest, treeOf, type Run } from "./runs";

export function FleetPanel({ selected }: { selected?: number }): VNode {
  const panel = usePanel();
  const runs = useChat().plugin("subagent").value?.runs ?? [];
  const run = runs.find(({ number }) => number === selected) ?? newest(runs);
  const pick = ({ number }: Run): void => void (panel.value = { name: "fleet", selected: number });
  // Whoever is writing to a run must not find another in its place.
  useEffect(() => (run && run.number !== selected ? pick(run) : undefined), [run?.number]);
  const tree = treeOf(runs);
  return (
    <Panel
      title={t("Fleet")}
      size="large"
      class="split"
      footer={run && <span class="muted at-start">{totals(runs)}</span>}
    >
      {run ? (
        <>
          <Picklist
            label={t("Subagents")}
            items={tree}
            at={tree.findIndex(({ number }) => number === run.number)}
            pick={pick}
          >
            {(run) => (
              <>
                <RunName run={run} />
                <span class="muted ellipsis grows">{run.task}</span>
              </>
            )}
          </Picklist>
          <Inspector key={run.runId} run={run} />
        </>
      ) : (
        <Empty icon={Network} title={t("No subagent has been started")} />
      )}
    </Panel>
  );
}

function Inspector({ run }: { run: Run }): VNode {
  const chat = useChat();
  const [message, setMessage] = useKept(`steer:${run.runId}`, "");
  const live = isLive(run);
  const send = (action: "subagent.steer" | "subagent.follow_up"): void => {
    if (!message.trim()) return;
    setMessage("");
    chat.act(action, { target: run.runId, message }).then(
      () => toast(t("Sent to {agent}", { agent: `${run.agent} #${run.number}` })),
      (error: unknown) => {
        setMessage(message);
        report(error);
      },
    );
  };
  const press = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    send(live && !event.altKey ? "subagent.steer" : "subagent.follow_up");
  };
  return (
    <div class="split-main">
      <header class="line">
        <h3>
          <RunName run={run} depth={1} />
        </h3>
        <span class="muted ellipsis grows">
          <span class="when-roomy">{[run.model, dollars(run.usage.cost), run.branch].filter(Boolean).join(" · ")}</span>
        </span>
        <RunFigures run={run} />
        {live && (
          <Button kind="quiet" icon={Square} onClick={() => attempt(chat.act("subagent.stop", { target: run.runId }))}>
            {t("Stop")}
          </Button>
        )}
      </header>
      <Conversation run={run}>
        {run.error && <Notice tone={run.status === "failed" ? "danger" : "warning"}>{sentence(run.error)}</Notice>}
      </Conversation>
      <div class="run-composer">
        <textarea
          class="input"
          rows={1}
          aria-label={t("Message to the subagent")}
          placeholder={t("Message to the subagent")}
          value={message}
          onInput={({ currentTarget }) => setMessage(currentTarget.value)}
          onKeyDown={press}
        />
        <Button kind={live ? "plain" : "primary"} disabled={!message.trim()} onClick={() => send("subagent.follow_up")}>
          {t("Follow up")}
        </Button>
        {live && (
          <Button kind="primary" disabled={!message.trim()} onClick={() => send("subagent.steer")}>
            {t("Steer")}
          </Button>
        )}
      </div>
    </div>
  );
}
