import type { MessageId, protocol } from "../../wire/types.gen";

/** What has been entered for one question. Options go by their place. */
export interface Entry {
  picked: number[];
  /** Null where an option has no blank, and no note has been begun. */
  written: (string | null)[];
  text: string;
}

export interface QuestionProps {
  question: protocol.Question;
  entry: Entry;
  /** Puts a text of the form into the person's language. */
  say: (text: string) => string;
  change: (entry: Entry) => void;
  /** Changes the entry, and goes on. */
  finish: (entry: Entry) => void;
  armed: boolean;
}

/** A confirmation is drawn as a choice between these. */
const yesAndNo: { label: MessageId }[] = [{ label: "Yes" }, { label: "No" }];

export function optionsOf(question: protocol.Question): protocol.Option[] {
  return question.kind === "confirm" ? yesAndNo : (question.options ?? []);
}

export function emptyEntry(question: protocol.Question): Entry {
  return {
    picked: [],
    written: optionsOf(question).map(({ blank }) => (blank ? (blank.text ?? "") : null)),
    text: question.kind === "editor" ? (question.initial ?? "") : "",
  };
}

/** The page at which the person signs in, if that is what the question waits for. */
export function linkOf({ kind, code = [] }: protocol.Question): string | undefined {
  const text = code.map((span) => span.text).join("");
  return kind === "input" && /^https?:\/\/\S+$/.test(text) ? text : undefined;
}

/** The address that is pasted after a sign-in holds its code. */
export function isSecret(question?: protocol.Question): boolean {
  return question !== undefined && (question.kind === "secret" || linkOf(question) !== undefined);
}

/** Reports whether an option's blank must yet be filled in. */
export function lacks(question: protocol.Question, entry: Entry, option: number): boolean {
  return Boolean(optionsOf(question)[option]?.blank?.required) && !entry.written[option]?.trim();
}

/** Go takes an answer that does not fit its question for a dismissal, so none is sent before this holds. */
export function isComplete(question: protocol.Question, entry: Entry): boolean {
  if (question.kind === "secret") return entry.text !== "";
  if ((question.kind === "select" || question.kind === "confirm") && entry.picked.length !== 1) return false;
  return !entry.picked.some((option) => lacks(question, entry, option));
}

export function answerOf(question: protocol.Question, { picked, written, text }: Entry): protocol.Answer {
  if (question.kind === "confirm") return { confirmed: picked[0] === 0 };
  if (question.kind !== "select" && question.kind !== "multiselect") return { text };
  const chosen = optionsOf(question)
    .map(({ label }, index) => [label, written[index]?.trim() ?? ""] as const)
    .filter((_, index) => picked.includes(index));
  return { chosen: chosen.map(([label]) => label), written: Object.fromEntries(chosen.filter(([, note]) => note)) };
}
