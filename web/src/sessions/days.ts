export interface Day<T> {
  label: string;
  items: T[];
}

const dayMs = 86_400_000;

/** Counts the days of the local calendar, of which some have 23 or 25 hours. */
function dayOf(time: number): number {
  const date = new Date(time);
  return Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / dayMs;
}

function labelOf(time: number, now: number, language: string): string {
  const age = dayOf(now) - dayOf(time);
  if (age < 2) {
    const word = new Intl.RelativeTimeFormat(language, { numeric: "auto" }).format(-Math.max(age, 0), "day");
    return word.charAt(0).toUpperCase() + word.slice(1);
  }
  const year = new Date(time).getFullYear() === new Date(now).getFullYear() ? undefined : "numeric";
  return new Date(time).toLocaleDateString(
    language,
    age < 7 ? { weekday: "long" } : { year, month: "long", day: "numeric" },
  );
}

/** Groups items that are in order, the latest first. */
export function byDay<T extends { modified: number }>(items: T[], now: number, language: string): Day<T>[] {
  const days = new Map<number, Day<T>>();
  for (const item of items) {
    const key = Math.min(dayOf(item.modified), dayOf(now));
    const day = days.get(key) ?? { label: labelOf(item.modified, now, language), items: [] };
    day.items.push(item);
    days.set(key, day);
  }
  return [...days.values()];
}
