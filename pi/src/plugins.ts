import type { guest, pi as wire, PiMethods } from "../../web/src/wire/types.gen";
import type { Child } from "./child.ts";

/** The plugins in the child process, as the parts of the Suite reach them. */
export interface Plugins {
  readonly ready: boolean;
  readonly offer?: guest.Offer;
  /** Sends news, after any of the session's. */
  tell(news: wire.News): void;
  tellChoices(): void;
  call<M extends keyof PiMethods>(
    method: M,
    params: PiMethods[M]["params"],
    abort?: AbortSignal,
  ): Promise<PiMethods[M]["result"]>;
  /** Returns the child, which knows the session as it is now. */
  child(): Child;
}
