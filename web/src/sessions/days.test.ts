import { expect, test } from "vitest";
import { byDay } from "./days";

test("sessions are grouped by the days of the calendar, not by their age", () => {
  const at = (time: string): { modified: number } => ({ modified: new Date(time).getTime() });
  const times = ["03-11T09:00", "03-10T00:01", "03-09T23:59", "03-09T00:00", "03-08T23:59", "03-03T12:00"];
  const items = [...times.map((time) => at(`2026-${time}`)), at("2025-03-03T12:00")];
  const days = byDay(items, at("2026-03-10T00:05").modified, "en");
  expect(days.map(({ label, items }) => `${label}: ${items.length}`)).toEqual([
    "Today: 2",
    "Yesterday: 2",
    "Sunday: 1",
    "March 3: 1",
    "March 3, 2025: 1",
  ]);
});
