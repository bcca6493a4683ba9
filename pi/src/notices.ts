import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { protocol } from "../../web/src/wire/types.gen";
import { complain } from "./orders.ts";

/** Pi draws its transcript anew after a move in the tree, which wipes what the plugins said during the move. */
export class MoveNotices {
  #said?: protocol.UIRequest[];
  #repeating?: NodeJS.Immediate;

  begin(): void {
    this.#said = [];
  }

  note(notice: protocol.UIRequest): void {
    this.#said?.push(notice);
  }

  /** Pi draws as soon as the handlers of the move have returned. */
  repeat(ctx: ExtensionContext): void {
    const said = this.#said ?? [];
    this.#said = undefined;
    this.#repeating = setImmediate(() => {
      for (const { message = "", notifyType } of said) complain(ctx, message, notifyType);
    });
  }

  /** A context must not be used once Pi has left its session. */
  drop(): void {
    clearImmediate(this.#repeating);
  }
}
