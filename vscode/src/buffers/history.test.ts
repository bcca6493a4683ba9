import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { History } from "./history";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A command begins, and then the person saves once a minute. */
function saveDuring(unannounced: boolean, saves: number): { history: History; since: number; reach: () => string[] } {
  const since = Date.now();
  const history = new History({ recent: [{ id: "", since, unannounced, paused: false }] });
  for (let i = 0; i < saves; i++) {
    vi.advanceTimersByTime(60_000);
    history.add(Buffer.from(String(i)));
  }
  return { history, since, reach: () => history.inReach.map(({ content }) => content.toString()) };
}

test("a long command keeps the version that it began with, and the latest", () => {
  const kept = saveDuring(true, 100).reach();
  expect([kept.length, kept[0], kept.at(-1)]).toEqual([32, "0", "99"]);
});

test("a watched command is in doubt only for a file that it writes", () => {
  const { history, since, reach } = saveDuring(false, 2);
  expect(reach()).toEqual([]);
  history.announce(since, false);
  vi.advanceTimersByTime(60_000);
  expect(reach()).toEqual(["0", "1"]);
});

test("a revert is not taken for the write of an unwatched job", () => {
  const { history, reach } = saveDuring(true, 2);
  history.announce(Date.now(), false);
  expect(reach()).toEqual([]);
  history.noteTakenUp();
  expect(reach()).toEqual(["0", "1"]);
});
