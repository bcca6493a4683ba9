import { Network, PanelRightOpen, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useChat } from "../../chat/store";
import { t } from "../../i18n";
import { Button, IconButton } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { usePanel } from "../openPanel";
import { useFolding, Widget } from "../Widget";
import { doing, phaseCounts, RunFigures, RunName } from "./parts";
import { isLive, treeOf } from "./runs";

/** The subagents that are at work. */
export function FleetWidget(): VNode | null {
  const chat = useChat();
  const panel = usePanel();
  const folding = useFolding("fleet");
  const { runs = [], widgetRows = 0 } = chat.plugin("subagent").value ?? {};
  const live = treeOf(runs.filter(isLive));
  if (live.length === 0 || widgetRows === 0) return null;
  const inspect = (selected?: number): void => void (panel.value = { name: "fleet", selected });
  return (
    <Widget
      icon={Network}
      title={t("Subagents")}
      summary={phaseCounts(runs)}
      folding={folding}
      actions={
        <IconButton icon={PanelRightOpen} label={t("Open the fleet")} onClick={() => inspect(live[0]?.number)} />
      }
    >
      <ul>
        {live.slice(0, widgetRows).map((run) => (
          <li key={run.number} class="line">
            <button type="button" class="line-main" onClick={() => inspect(run.number)}>
              <RunName run={run} />
              <span class="muted ellipsis grows">{doing(run)}</span>
              <RunFigures run={run} />
            </button>
            <IconButton
              icon={Square}
              label={t("Stop {agent}", { agent: `${run.agent} #${run.number}` })}
              onClick={({ detail }) => detail < 2 && attempt(chat.act("subagent.stop", { target: run.runId }))}
            />
          </li>
        ))}
      </ul>
      {live.length > widgetRows && (
        <Button kind="quiet" onClick={() => inspect(live[widgetRows]?.number)}>
          {t("{n} more", { n: live.length - widgetRows })}
        </Button>
      )}
    </Widget>
  );
}
