import { setTimeout as delay } from "node:timers/promises";

/** Waits for what has no event, and reports whether it came in time. */
export async function until(holds: () => boolean, patienceMs: number): Promise<boolean> {
  for (const end = Date.now() + patienceMs; !holds() && Date.now() < end;) await delay(25);
  return holds();
}
