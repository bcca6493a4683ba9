import type { Activity } from "./bridge/activity";
import type { BridgeServer } from "./bridge/server";
import type { Chats } from "./chats";
import type { UnsavedEdits } from "./edits";
import type { Diffs } from "./files";
import type { Launcher } from "./launch";
import type { Seats } from "./seats";
import type { Terminals } from "./terminals";
import type { Views } from "./views";

/** The parts of the extension that serve a page's calls. */
export interface Parts {
  readonly activity: Activity;
  readonly bridge: BridgeServer;
  readonly chats: Chats;
  readonly diffs: Diffs;
  readonly edits: UnsavedEdits;
  readonly launcher: Launcher;
  readonly seats: Seats;
  readonly terminals: Terminals;
  readonly views: Views;
}
