import { fromGo, language, t } from ".";

/** 12,345 becomes 12.3K. */
export function compact(n: number): string {
  return n.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;
}

export function duration(ms: number): string {
  const s = Math.max(0, Math.round(ms / 1000));
  if (s < 60) return t("{s}s", { s });
  const m = Math.floor(s / 60);
  return m < 60 ? t("{m}m {s}s", { m, s: s % 60 }) : t("{h}h {m}m", { h: Math.floor(m / 60), m: m % 60 });
}

const units = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function ago(ms: number): string {
  const [unit, seconds] = units.find(([, seconds]) => ms >= seconds * 1000) ?? ["second", Infinity];
  const format = new Intl.RelativeTimeFormat(language.value, { style: "narrow", numeric: "auto" });
  return format.format(-Math.floor(ms / 1000 / seconds), unit);
}

/** The time of day, with the date unless that is today's. */
export function moment(unixMs: number): string {
  const date = new Date(unixMs);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(language.value, { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

/** Go's errors start in lower case. */
export function sentence(text: string): string {
  const translated = fromGo(text);
  return /^[a-z]+[ ,]/.test(translated) ? translated.charAt(0).toUpperCase() + translated.slice(1) : translated;
}
