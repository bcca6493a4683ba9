import { CircleCheck, CircleDashed, CircleStop, CircleX } from "lucide-preact";
import type { VNode } from "preact";
import { plural, t } from "../../i18n";
import { compact, dollars, duration } from "../../i18n/format";
import { Badge, Spinner } from "../../kit/controls";
import { useNow } from "../../kit/hooks";
import type { subagentStatus } from "../../wire/types.gen";
import { isLive, phases, type Run } from "./runs";

export function phaseName(phase: subagentStatus.Phase): string {
  return {
    queued: t("Queued"),
    running: t("Running"),
    completed: t("Completed"),
    failed: t("Failed"),
    stopped: t("Stopped"),
    interrupted: t("Interrupted"),
  }[phase];
}

const signs = {
  queued: [CircleDashed, "neutral"],
  completed: [CircleCheck, "success"],
  failed: [CircleX, "danger"],
  stopped: [CircleStop, "warning"],
  interrupted: [CircleStop, "warning"],
} as const;

/** A run's sign and name, set in by its depth. */
export function RunName({ run, depth = run.depth }: { run: Run; depth?: number }): VNode {
  const label = phaseName(run.status);
  const [Sign, tone] = run.status === "running" ? [] : signs[run.status];
  return (
    <span class="run-name" style={{ marginLeft: `${Math.min(depth - 1, 6)}em` }}>
      {Sign ? <Sign class={`tone-${tone ?? ""}`} role="img" aria-label={label} /> : <Spinner label={label} />}
      <span class="ellipsis">{run.agent}</span>
      {run.number > 0 && <span class="muted">#{run.number}</span>}
      {run.worker && <Badge>{t("on {worker}", { worker: run.worker })}</Badge>}
    </span>
  );
}

function tokensOf({ usage }: Run): number {
  return usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
}

function Clock({ since }: { since: number }): VNode {
  return <>{duration(useNow(1000) - since)}</>;
}

export function RunFigures({ run }: { run: Run }): VNode | null {
  const { toolCount, durationMs } = run.progressSummary;
  if (run.status === "queued") return <span class="figures">{phaseName(run.status)}</span>;
  if (!isLive(run) && durationMs === 0 && toolCount === 0) return null; // older sessions kept none
  return (
    <span class="figures">
      <span class="when-roomy">
        {plural(toolCount, "{n} call", "{n} calls")} · {t("{n} tokens", { n: compact(tokensOf(run)) })} ·{" "}
      </span>
      {run.status === "running" && run.since ? <Clock since={run.since - durationMs} /> : duration(durationMs)}
    </span>
  );
}

/** What a run is doing, or else what it is to do. */
export function doing({ toolCalls, task }: Run): string {
  const call = toolCalls?.at(-1);
  return call?.running ? `${call.name} ${call.argsPreview}` : task;
}

export function phaseCounts(runs: Run[]): string {
  const groups = Map.groupBy(runs, ({ status }) => status);
  return phases
    .flatMap((phase) =>
      groups.has(phase) ? `${groups.get(phase)?.length ?? 0} ${phaseName(phase).toLowerCase()}` : [],
    )
    .join(" · ");
}

/** A run's cost covers its descendants', so only those at the top count. */
export function totals(runs: Run[]): string {
  const top = runs.filter(({ parent }) => !parent);
  const tokens = top.reduce((sum, run) => sum + tokensOf(run), 0);
  const cost = top.reduce((sum, run) => sum + run.usage.cost, 0);
  return [phaseCounts(runs), t("{n} tokens", { n: compact(tokens) }), dollars(cost)].join(" · ");
}
