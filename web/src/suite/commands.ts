import type { Command } from "../chat/commands";
import type { Chat } from "../chat/store";

/** The plugins' slash commands that open or toggle something in the page. */
export function suiteCommands(chat: Chat): Command[] {
  return chat.id ? [] : [];
}
