import { signal } from "@preact/signals";
import { report } from "../kit/toasts";
import { call, CallError } from "../wire/client";
import type { drafts, llm } from "../wire/types.gen";

/** What is in the composer. Go gets every change, and keeps it. */
export class Draft {
  readonly text = signal("");
  readonly images = signal<llm.Content>([]);
  /** Earlier prompts, oldest first. */
  history: string[] = [];
  /** Counts the times that the composer was asked to take the focus. */
  readonly summons = signal(0);
  readonly #chat: string;
  #unsaved = false;

  constructor(chat: string) {
    this.#chat = chat;
  }

  /** Takes what Go has kept, unless there was typing while the connection was lost. */
  restore(kept: drafts.Draft): void {
    const wanted = this.#unsaved ? { text: this.text.peek(), images: this.images.peek() } : kept;
    if (this.#unsaved) this.edit(wanted);
    this.text.value = wanted.text;
    this.images.value = wanted.images;
  }

  edit(change: Partial<drafts.Draft>): void {
    this.text.value = change.text ?? this.text.peek();
    this.images.value = change.images ?? this.images.peek();
    this.#unsaved = false;
    const at = performance.timeOrigin + performance.now();
    call("chats.draft", { chat: this.#chat, ...change, at }).catch((error: unknown) => {
      if (error instanceof CallError && error.code === "lost") this.#unsaved = true;
      else report(error);
    });
  }

  /** Puts a message before whatever has been typed since. */
  putBack({ text, images }: drafts.Draft): void {
    this.edit({
      text: [text, this.text.peek()].filter(Boolean).join("\n\n"),
      images: [...images, ...this.images.peek()],
    });
    this.summons.value++;
  }

  remember(text: string): void {
    if (text && text !== this.history.at(-1)) this.history.push(text);
  }
}

export function draftOf(content: llm.Content): drafts.Draft {
  return {
    text: content.flatMap(({ text }) => text ?? []).join("\n"),
    images: content.filter(({ type }) => type === "image"),
  };
}
