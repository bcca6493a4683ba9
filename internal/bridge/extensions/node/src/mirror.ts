// A copy of the agent, from which the API's getters answer without waiting. Go brings it up to date before each event.
import { dirname } from "node:path";
import type { SessionEntry, SessionHeader, SessionManager } from "@earendil-works/pi-coding-agent";
import type { extensions as wire } from "../../../../../web/src/wire/types.gen";
import { allowed } from "./faults.ts";
import { pi } from "./kit.ts";
import { tell } from "./link.ts";

/** What is private in Pi's SessionManager, at the version that we pin. */
interface Internals {
  leafId: string | null;
  fileEntries: unknown[];
  byId: Map<string, SessionEntry>;
  labelsById: Map<string, string>;
  labelTimestampsById: Map<string, string>;
}

export class Mirror {
  readonly manager: SessionManager;
  state: wire.State = { thinking: "off", idle: true, pending: false };
  offering: wire.Offering = { systemPrompt: "", tools: [], active: [], commands: [], scope: [] };
  onChange: () => void = () => undefined;
  /** The entries that extensions have written, which Go has yet to send back. */
  readonly #unconfirmed = new Set<SessionEntry>();

  constructor({ cwd, header, sessionFile }: wire.Open) {
    this.manager = pi.SessionManager.inMemory(cwd, undefined, [header as object as SessionHeader]);
    this.manager.getSessionFile = () => sessionFile || undefined;
    this.manager.getSessionDir = () => sessionFile && dirname(sessionFile);
    this.manager.isPersisted = () => sessionFile !== "";
    this.manager._persist = (entry) => {
      if (!allowed("changes")) throw new Error("too many entries were written in one second");
      tell("append", entry);
      this.#unconfirmed.add(entry);
    };
  }

  apply({ entries, leafId, state, offering }: wire.Update): void {
    const internals = this.manager as object as Internals;
    for (const entry of entries as object[] as SessionEntry[]) {
      const own = internals.byId.get(entry.id);
      if (own) {
        own.parentId = entry.parentId; // Go may have appended another meanwhile
        this.#unconfirmed.delete(own);
      } else {
        internals.fileEntries.push(entry);
        internals.byId.set(entry.id, entry);
        if (entry.type === "label") relabel(internals, entry);
      }
    }
    internals.leafId = leafId || null;
    for (const entry of this.#unconfirmed) {
      entry.parentId = internals.leafId;
      internals.leafId = entry.id;
    }
    this.state = state ?? this.state;
    this.offering = offering ?? this.offering;
    this.onChange();
  }
}

function relabel(
  { labelsById, labelTimestampsById }: Internals,
  { targetId, label, timestamp }: Extract<SessionEntry, { type: "label" }>,
): void {
  if (label) {
    labelsById.set(targetId, label);
    labelTimestampsById.set(targetId, timestamp);
  } else {
    labelsById.delete(targetId);
    labelTimestampsById.delete(targetId);
  }
}
