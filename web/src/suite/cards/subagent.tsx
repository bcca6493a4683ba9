import { Network } from "lucide-preact";
import type { VNode } from "preact";
import { Output, type Card } from "../../chat/rows/CardView";
import { useChat } from "../../chat/store";
import { plural, t } from "../../i18n";
import { sentence } from "../../i18n/format";
import { Markdown } from "../../markdown/Markdown";
import type { transcript } from "../../wire/types.gen";
import { RunFigures, RunName } from "../fleet/parts";
import type { Run } from "../fleet/runs";
import { usePanel } from "../openPanel";
import { runsOf } from "./stored";

const glimpsedRuns = 8;

export function subagentCard(row: transcript.Row): Partial<Card> {
  const runs = runsOf(row.details);
  const head = { icon: Network, title: t("Delegate") };
  if (runs.length === 0) return head;
  const background = (row.details as { async?: unknown }).async === true;
  // Pi Agent Studio kept what its subagents said only in the result's text.
  const untold = !row.live && !background && runs.every(({ finalOutput }) => !finalOutput);
  return {
    ...head,
    framed: true,
    note: [plural(runs.length, "{n} task", "{n} tasks"), background && t("in the background")]
      .filter(Boolean)
      .join(" · "),
    glimpse: <Runs runs={runs.slice(0, glimpsedRuns)} />,
    body: () => (
      <>
        <Runs runs={runs} told />
        {untold && <Output text={row.text} />}
      </>
    ),
  };
}

/** Each line shows how its run stands now, and opens it in the fleet if it is there. */
function Runs({ runs, told }: { runs: Run[]; told?: boolean }): VNode {
  const panel = usePanel();
  const fleet = new Map(
    useChat()
      .plugin("subagent")
      .value?.runs.map((run) => [run.runId, run]),
  );
  return (
    <ul class="call-runs">
      {runs.map((stored) => {
        const now = fleet.get(stored.runId);
        return (
          <li>
            <button
              type="button"
              class="line-main"
              disabled={!now}
              onClick={() => (panel.value = { name: "fleet", selected: now?.number })}
            >
              <RunName run={now ?? stored} depth={1} />
              <span class="muted ellipsis grows">{stored.task.slice(0, 300)}</span>
              <RunFigures run={now ?? stored} />
            </button>
            {told && (
              <div class="call-outcome">
                {stored.error && <p class="muted">{sentence(stored.error)}</p>}
                {stored.finalOutput && <Markdown text={stored.finalOutput} />}
                {stored.changes && <Output text={stored.changes} />}
              </div>
            )}
          </li>
        );
      })}
    </ul>
  );
}
