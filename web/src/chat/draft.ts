import { signal } from "@preact/signals";
import { report } from "../kit/toasts";
import { call, CallError, line } from "../wire/client";
import type { drafts, llm } from "../wire/types.gen";

/** The drafts that were typed in while the connection was lost, by chat. The page may have left them since. */
const unsaved = new Map<string, drafts.Draft>();

/** Tells this page's edits from those of others that show the same chat. */
export const page = crypto.randomUUID();

addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

line.subscribe((state) => {
  if (state === "open") unsaved.forEach((draft, chat) => void save(chat, draft, draft));
});

async function save(chat: string, change: Partial<drafts.Draft>, whole: drafts.Draft): Promise<void> {
  try {
    await call("chats.draft", { chat, page, ...change });
    unsaved.delete(chat);
  } catch (error) {
    if (error instanceof CallError && error.code === "lost") unsaved.set(chat, whole);
    else report(error);
  }
}

/** What is in the composer. Go gets every change, and keeps it. */
export class Draft {
  readonly text = signal("");
  readonly images = signal<llm.Content>([]);
  /** Earlier prompts, oldest first. */
  history: string[] = [];
  /** Counts the times that the composer was asked to take the focus. */
  readonly summons = signal(0);
  readonly #chat: string;
  #restored = false;

  constructor(chat: string) {
    this.#chat = chat;
  }

  /** Takes what Go has kept. After a lost connection, what is on the page is newer. */
  restore(kept: drafts.Draft): void {
    if (this.#restored) return;
    this.#restored = true;
    this.show(unsaved.get(this.#chat) ?? kept);
  }

  show({ text, images }: drafts.Draft): void {
    this.text.value = text;
    this.images.value = images;
  }

  focus(): void {
    this.summons.value++;
  }

  edit(change: Partial<drafts.Draft>): void {
    const whole = { text: this.text.peek(), images: this.images.peek(), ...change };
    this.show(whole);
    void save(this.#chat, change, whole);
  }

  /** Puts a message before whatever has been typed since. */
  putBack({ text, images }: drafts.Draft): void {
    this.edit({
      text: [text, this.text.peek()].filter(Boolean).join("\n\n"),
      images: [...images, ...this.images.peek()],
    });
    this.focus();
  }

  startsWith({ text, images }: drafts.Draft): boolean {
    const held = this.images.peek();
    const hasText = !text || `${this.text.peek()}\n\n`.startsWith(`${text}\n\n`);
    return hasText && images.every(({ data }, i) => held[i]?.data === data);
  }

  remember(text: string): void {
    if (text && text !== this.history.at(-1)) this.history.push(text);
  }
}

/** Gives a chat that no page shows yet its draft. */
export function presetDraft(chat: string, text: string): Promise<void> {
  return save(chat, { text }, { text, images: [] });
}
