import { File, Folder } from "lucide-preact";
import type { Choice } from "../../kit/Choices";
import { call } from "../../wire/client";

/** What may take the place of `word`, with which the text before the caret ends. */
export interface Offer {
  word: string;
  items: (Omit<Choice, "choose"> & { insert: string })[];
}

export interface Described {
  name: string;
  description?: string;
}

/** Commands that start with what was typed come before those that only hold it. */
export function commandOffer(before: string, commands: Described[]): Offer | undefined {
  if (!/^\/[^\s/]*$/.test(before)) return undefined;
  const query = before.slice(1).toLowerCase();
  const rank = ({ name }: Described): number => (name === query ? -0.5 : Math.sign(name.toLowerCase().indexOf(query)));
  const items = commands
    .filter((command) => rank(command) > -1)
    .sort((a, b) => rank(a) - rank(b))
    .map(({ name, description }) => ({ label: `/${name}`, note: description, insert: `/${name} ` }));
  return { word: before, items };
}

export async function fileOffer(before: string, abort: AbortSignal): Promise<Offer | undefined> {
  const line = before.slice(before.lastIndexOf("\n") + 1).slice(-2000);
  if (!line.includes("@")) return undefined;
  const { word, items } = await call("chats.files", { before: line }, abort);
  return {
    word,
    items: items.map(({ name, dir, insert }) => ({
      label: name,
      note: dir,
      insert,
      icon: name.endsWith("/") ? Folder : File,
    })),
  };
}

/** Reports whether a command starts with what was typed, or a path has that at the start of a word. */
export function continues(typed: string, insert: string): boolean {
  const starts = typed.startsWith("@") ? /(?<!\p{L}).|\P{Ll}/gu : /^./g;
  const wanted = typed.replace(/^@"?/, "").toLowerCase();
  return [...insert.matchAll(starts)].some(({ index }) => insert.slice(index).toLowerCase().startsWith(wanted));
}
