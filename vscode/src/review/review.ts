import { resolve } from "node:path";
import {
  CodeLens,
  commands,
  Disposable,
  EventEmitter,
  languages,
  Range,
  window,
  workspace,
  type TextDocument,
} from "vscode";
import type { rewindChanges } from "../../../web/src/wire/types.gen";
import type { Agent, Agents } from "../bridge/agents";
import { realPath } from "../buffers/buffers";
import { hasMarkers } from "../buffers/merge";
import type { Diffs } from "../files";
import { attempt, warnOfFile } from "../notices";
import type { Seats } from "../seats";
import { onChange, setting } from "../settings";
import { t } from "../texts";
import { findAgain, hunksOf, type Hunk } from "./hunks";
import { Marks } from "./marks";

/** How long typing must pause before the hunks are worked out again. */
const pauseMs = 250;
const lensCommand = "archimedes.reviewHunk";

/** A file in an agent's list of changes. */
interface Listed {
  agent: Agent;
  file: string;
}

interface Shown extends Listed {
  hunks: Hunk[];
  version: number;
}

/** Shows the changes that await review in their files. The hunks, and what Accept and Reject do, are rewind's. */
export class Review {
  readonly #agents: Agents;
  readonly #seats: Seats;
  readonly #diffs: Diffs;
  readonly #marks = new Marks();
  readonly #lenses = new EventEmitter<void>();
  #shown = new Map<TextDocument, Shown[]>();
  /** The agents that have listed each. One that Undo takes off a list is back on it after Redo. */
  readonly #listers = new WeakMap<TextDocument, Agent[]>();
  /** The agents whose lists typing has outdated. */
  readonly #outdated = new Set<Agent>();
  #timer?: NodeJS.Timeout;
  #round = 0;

  constructor(agents: Agents, seats: Seats, diffs: Diffs) {
    this.#agents = agents;
    this.#seats = seats;
    this.#diffs = diffs;
  }

  watch(): Disposable {
    return Disposable.from(
      this.#marks,
      this.#agents.onChange(() => this.#refreshSoon()),
      onChange(["inlineChanges", "language"], () => this.#refreshSoon()),
      window.onDidChangeVisibleTextEditors(() => this.#refreshSoon()),
      workspace.onDidChangeTextDocument(({ document }) => {
        const agents = this.#listers.get(document);
        agents?.forEach((agent) => this.#outdated.add(agent));
        if (agents) this.#refreshSoon();
      }),
      commands.registerCommand(lensCommand, (run: () => Promise<void>) => attempt(run())),
      languages.registerCodeLensProvider(
        { scheme: "file" },
        {
          onDidChangeCodeLenses: this.#lenses.event,
          provideCodeLenses: (document) => this.#shown.get(document)?.flatMap((s) => this.#lensesOf(document, s)),
        },
      ),
    );
  }

  #refreshSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => attempt(this.#refresh()), pauseMs);
  }

  async #refresh(): Promise<void> {
    const round = ++this.#round;
    for (const agent of this.#outdated) void agent.act("rewind.list", {}).catch(() => undefined); // it has closed
    this.#outdated.clear();
    const listed = await this.#listed();
    const shown = new Map<TextDocument, Shown[]>();
    for (const document of new Set(window.visibleTextEditors.map(({ document }) => document))) {
      const own = document.uri.scheme === "file" ? listed.get(await realPath(document.uri.fsPath)) : undefined;
      if (!own) continue;
      this.#listers.set(
        document,
        own.map(({ agent }) => agent),
      );
      // VS Code has its own colours and buttons for a conflict.
      if (!hasMarkers(document.getText()))
        shown.set(document, await Promise.all(own.map((each) => fetchHunks(document, each))));
    }
    if (round !== this.#round) return;
    if ([...shown].some(([document, all]) => all.some(({ version }) => version !== document.version))) {
      this.#refreshSoon();
      return;
    }
    if (shown.size + this.#shown.size === 0) return;
    this.#shown = shown;
    for (const editor of window.visibleTextEditors) {
      const hunks = shown.get(editor.document)?.flatMap(({ hunks }) => hunks) ?? [];
      this.#marks.draw(
        editor,
        hunks.flatMap(({ blocks }) => blocks),
      );
    }
    this.#lenses.fire();
  }

  /** By real path. */
  async #listed(): Promise<Map<string, Listed[]>> {
    const listed = new Map<string, Listed[]>();
    for (const agent of setting("inlineChanges") ? this.#agents.all : []) {
      const state = JSON.parse(agent.standing.changes || "null") as rewindChanges.State | null;
      const folder = await realPath(agent.standing.workDir);
      for (const { id, path } of state?.files ?? []) {
        const absolute = resolve(folder, path);
        listed.set(absolute, [...(listed.get(absolute) ?? []), { agent, file: String(id) }]);
      }
    }
    return listed;
  }

  #lensesOf(document: TextDocument, shown: Shown): CodeLens[] {
    return shown.hunks.flatMap((hunk) => {
      const line = Math.min(hunk.blocks[0]?.line ?? 0, document.lineCount - 1);
      // A lens outlasts the patch that it was made from. Rewind refuses the old id of a hunk that has itself changed.
      const choice = async (): Promise<rewindChanges.Choice> => {
        const { hunks } = await fetchHunks(document, shown);
        return { file: shown.file, hunk: (findAgain(hunk, hunks) ?? hunk).id, tight: true };
      };
      const lens = (title: string, run: () => Promise<unknown>): CodeLens =>
        new CodeLens(new Range(line, 0, line, 0), { title, command: lensCommand, arguments: [run] });
      return [
        lens(`$(check) ${t("Accept")}`, async () => shown.agent.act("rewind.accept", await choice())),
        lens(`$(discard) ${t("Reject")}`, async () => this.#reject(shown.agent, await choice())),
        lens(t("Compare"), async () => {
          const before = await shown.agent.act("rewind.baseline", { file: shown.file });
          await this.#diffs.open(document.uri.fsPath, before);
        }),
      ];
    });
  }

  /** A question about it is put in the session, which may be out of sight. */
  async #reject(agent: Agent, choice: rewindChanges.Choice): Promise<void> {
    const { workDir, sessionId, status } = agent.standing;
    const listening = this.#agents.onChange((changed) => {
      if (changed === agent && status === "idle" && agent.standing.status === "asking")
        attempt(this.#seats.resume(workDir, { id: sessionId, activity: "asking" }));
    });
    const { left } = await agent.act("rewind.revert", choice).finally(() => void listening.dispose());
    for (const { path, reason } of left)
      warnOfFile(resolve(workDir, path), t("{name} was left alone: {why}.", { name: path, why: reason }));
  }
}

async function fetchHunks({ version }: TextDocument, { agent, file }: Listed): Promise<Shown> {
  const patch = agent.act("rewind.patch", { file, tight: true });
  const hunks = await patch.then(hunksOf, () => []); // the session has closed
  return { agent, file, hunks, version };
}
