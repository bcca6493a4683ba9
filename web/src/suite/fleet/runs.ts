import type { subagentStatus } from "../../wire/types.gen";

export type Run = subagentStatus.Run;

export const phases = ["running", "queued", "completed", "failed", "stopped", "interrupted"] as const;

export function isLive({ status }: Run): boolean {
  return status === "queued" || status === "running";
}

/** Sets each run after its parent, and counts its depth among these runs alone. */
export function treeOf(runs: Run[]): Run[] {
  const numbers = new Set(runs.map(({ number }) => number));
  const children = Map.groupBy(runs, ({ parent = 0 }) => (numbers.has(parent) ? parent : 0));
  const below = (parent: number, depth: number): Run[] =>
    (children.get(parent) ?? []).flatMap((run) => [{ ...run, depth }, ...below(run.number, depth + 1)]);
  return below(0, 1);
}

/** The newest run that is live, or else the newest. */
export function newest(runs: Run[]): Run | undefined {
  return runs.findLast(isLive) ?? runs.at(-1);
}
