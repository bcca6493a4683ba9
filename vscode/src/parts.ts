import type { Activity } from "./bridge/activity";
import type { Agents } from "./bridge/agents";
import type { BridgeServer } from "./bridge/server";
import type { Buffers } from "./buffers/buffers";
import type { Chats } from "./chats";
import type { UnsavedEdits } from "./edits";
import type { Diffs } from "./files";
import type { Launcher } from "./launch";
import type { Seats } from "./seats";
import type { Terminals } from "./terminals";
import type { Views } from "./views";

/** The parts of the extension that serve the calls of pages and of the bridge. */
export interface Parts {
  readonly activity: Activity;
  readonly agents: Agents;
  readonly bridge: BridgeServer;
  readonly buffers: Buffers;
  readonly chats: Chats;
  readonly diffs: Diffs;
  readonly edits: UnsavedEdits;
  readonly launcher: Launcher;
  readonly seats: Seats;
  readonly terminals: Terminals;
  readonly views: Views;
}
