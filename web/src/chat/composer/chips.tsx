import type { VNode } from "preact";

/** A slash command at the start, or a mention of a file. The @ of an address is none, nor a full stop after a path. */
const chip = /(^\/[\w:-][\w.:-]*(?=\s|$)|(?<=^|[\s(])@(?:"[^"\n]+"|[^\s"]*[^\s".,;:!?)]))/;

/** Text with its chips marked. `known` may rule out a command. */
export function Chips({ text, known }: { text: string; known?: (command: string) => boolean }): VNode {
  const marked = (part: string): boolean => !part.startsWith("/") || !known || known(part.slice(1));
  return <>{text.split(chip).map((part, i) => (i % 2 && marked(part) ? <span class="chip">{part}</span> : part))}</>;
}

/** The length of the chip, with its space, that some text ends with, or 0. Backspace takes such a one whole. */
export function finishedChip(before: string): number {
  const [last, rest] = before.split(chip).slice(-2);
  return rest === " " && last ? last.length + 1 : 0;
}
