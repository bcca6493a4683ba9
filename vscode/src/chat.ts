import type { Place } from "../../web/src/editor/protocol";

/** A panel or the side bar, with a chat in it. */
export interface Chat {
  readonly place: Place;
  reveal(): Promise<void>;
  show(place: Place): void;
  close(): void;
}
