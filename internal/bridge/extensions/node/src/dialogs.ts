// An extension's questions, which are put to the person as our own forms.
import { stripVTControlCharacters as plain } from "node:util";
import type { ExtensionUIContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import type { protocol } from "../../../../../web/src/wire/types.gen";
import { call, origin } from "./link.ts";

type Dialogs = Pick<ExtensionUIContext, "select" | "confirm" | "input" | "editor">;

/** Stopping the run withdraws the question that a handler of its has put. */
export async function ask(
  question: protocol.Question,
  { signal, timeout }: ExtensionUIDialogOptions = {},
  title = origin().extension,
): Promise<protocol.Answer | undefined> {
  const withdrawn = AbortSignal.any([signal, origin().signal].filter((one) => one !== undefined));
  const form = { title, timeoutMs: timeout && Math.ceil(timeout), questions: [question] };
  return withdrawn.aborted ? undefined : ((await call<protocol.Answer[] | null>("ask", form, withdrawn)) ?? [])[0];
}

/** A form has a title of one line, and shows the rest below it. What could pass for Markdown is shown as it is. */
function worded(text: string, more = ""): Pick<protocol.Question, "title" | "detail" | "code"> {
  const [title = "", ...paragraphs] = plain(text).split("\n\n");
  const rest = [...paragraphs, plain(more)].filter(Boolean).join("\n\n");
  return /[\n*_`<>[\\#~|]/.test(rest) ? { title, code: [{ text: rest }] } : { title, detail: rest };
}

export const dialogs: Dialogs = {
  async select(title, choices, options) {
    if (choices.length === 0) return undefined;
    const labels = [...new Set(choices.map((choice) => plain(choice)))].map((label) => ({ label }));
    const answer = await ask({ kind: "select", ...worded(title), options: labels }, options);
    return choices.find((choice) => plain(choice) === answer?.chosen?.[0]);
  },
  async confirm(title, message, options) {
    return (await ask({ kind: "confirm", ...worded(title, message) }, options))?.confirmed === true;
  },
  async input(title, initial, options) {
    const answer = await ask({ kind: "input", ...worded(title), initial }, options);
    return answer && (answer.text ?? "");
  },
  async editor(title, initial) {
    const answer = await ask({ kind: "editor", ...worded(title), initial });
    return answer && (answer.text ?? "");
  },
};
