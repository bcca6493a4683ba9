import { warnOfFile } from "../notices";
import { t } from "../texts";
import { isFromGit } from "./git";
import type { History } from "./history";
import { nearest } from "./merge";
import type { Save } from "./save";
import type { Text } from "./text";

/** A write this soon after a save has crossed it. A later one may be meant to take it back. */
export const crossMs = 2000;

/** An agent may have read a file before a save, and written it after. Returns its version with what was saved. */
export async function withErasedSaves(text: Text, history: History, base: string, theirs: string): Promise<string> {
  const { inReach, expectsWrite } = history;
  const versions = await Promise.all(inReach.map(({ content }) => text.decode(content)));
  const earlier = versions.filter((version) => version !== undefined).reverse();
  if (earlier.length === 0) return theirs;
  // Nobody switches branches, or stashes their changes, by mistake.
  if (!expectsWrite && (await isFromGit(text.path))) {
    history.forget();
    return theirs;
  }
  // VS Code empties a file before it writes, and a tool may have read it just then.
  const origin = nearest(theirs, base, ...earlier, "");
  if (origin === base) return theirs;
  const { name, path } = text;
  const isGuess = !expectsWrite && (inReach[versions.lastIndexOf(origin)]?.at ?? 0) < Date.now() - crossMs;
  // The person may have restored that version.
  if (isGuess && origin === theirs) {
    warnOfFile(path, t("{name} went back to an earlier version. Undo brings back what you had saved.", { name }));
    return theirs;
  }
  if (isGuess)
    warnOfFile(path, t("{name} was overwritten without changes that you had saved. They are back in it.", { name }));
  return text.combine(origin, base, theirs);
}

/** Returns what others wrote during a save, between the version `before` it and the one that is there `now`. */
export async function erasedWrites(text: Text, save: Save, before: string, now: string): Promise<string[]> {
  const decoded = await Promise.all(save.seen.map((content) => text.decode(content)));
  const seen = decoded.filter((version) => version !== undefined).filter((version) => version !== before);
  // The start of a later version is that one, half written.
  return seen.filter((version, i) => ![...save.texts, now, ...seen.slice(i + 1)].some((v) => v.startsWith(version)));
}
