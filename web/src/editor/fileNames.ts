import type { FileRef } from "./protocol";

const maxName = 300;

/** Reads "src/a.ts", "a.ts:12:3", "a.ts:12-20" or "a.ts#L12". A bare word is no name. */
export function parseFileRef(text: string): FileRef | undefined {
  if (text.length > maxName) return undefined;
  const [, name, line, column] = /^@?([^\n]+?)(?:(?::|#L)(\d+)(?::(\d+))?(?:[-–]L?\d+)?)?$/.exec(text) ?? [];
  if (!name || !(line ?? /[/\\]|\.\w+$/.test(name)) || name.includes("://")) return undefined;
  return { name, line: line ? Number(line) : undefined, column: column ? Number(column) : undefined };
}

/** Splits prose so that every second part is a word that may name a file. */
export function splitAtFileNames(prose: string): string[] {
  return prose.split(/((?<![\w./@-])[\w./@-]{1,200}\.[a-z]\w{0,9}(?::\d+(?:[:-]\d+)?)?(?![\w/]))/i);
}
