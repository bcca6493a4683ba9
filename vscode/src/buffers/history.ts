import { lingerMs, type Writers } from "./writers";

const maxVersions = 32;
const maxBytes = 32 << 20;

export interface Version {
  /** When it was saved over. */
  at: number;
  content: Buffer;
}

/** Keeps what saves have replaced, for as long as an agent that may have read it runs. Times are Unix milliseconds. */
export class History {
  readonly #writers: Pick<Writers, "recent">;
  #versions: Version[] = [];
  /** The latest write that an agent has announced, and when its call or command began. */
  #announced = { at: 0, since: Infinity, pending: false };
  /** What a write that came in the middle of a save may have read, whoever made it. */
  #crossed: Version[] = [];

  constructor(writers: Pick<Writers, "recent">) {
    this.#writers = writers;
  }

  /** The next version on disk is known to be an agent's. */
  get expectsWrite(): boolean {
    return this.#announced.pending && this.#announcedSince < Infinity;
  }

  /** The versions that whoever has written the file may have read. */
  get inReach(): Version[] {
    const others = this.expectsWrite ? [] : this.#writers.recent.filter(({ unannounced }) => unannounced);
    const since = Math.min(this.#announcedSince, ...others.map(({ since }) => since));
    return [...this.#versions.filter(({ at }) => at > since), ...this.#crossed];
  }

  /** `behind` says that an earlier write has yet to be taken up, which may come from an earlier version. */
  announce(since: number, behind: boolean): void {
    const earliest = behind ? Math.min(since, this.#announcedSince) : since;
    this.#announced = { at: Date.now(), since: earliest, pending: true };
  }

  noteCrossed(contents: Buffer[]): void {
    this.#crossed = contents.map((content) => ({ at: Date.now(), content }));
  }

  noteTakenUp(): void {
    this.#crossed = [];
    this.#announced.pending = false;
  }

  /** The file has been replaced on purpose, so what was saved before belongs in no later version. */
  forget(): void {
    this.#versions = [];
    this.#crossed = [];
  }

  add(content: Buffer): void {
    this.#crossed = [];
    const at = Date.now();
    const starts = this.#writers.recent.map(({ since }) => since);
    const oldest = Math.min(at - lingerMs, ...starts);
    const versions = [...this.#versions.filter((version) => version.at > oldest), { at, content }];
    // A command most likely reads a file as it begins, so the version of that time goes last.
    const first = new Set(starts.map((since) => versions.find((version) => version.at > since)));
    const bytes = (): number => versions.reduce((sum, { content }) => sum + content.length, 0);
    while (versions.length > maxVersions || (versions.length > 1 && bytes() > maxBytes)) {
      const spare = versions.findIndex((version) => !first.has(version));
      versions.splice(Math.max(spare, 0), 1);
    }
    this.#versions = versions;
  }

  get #announcedSince(): number {
    const { at, since } = this.#announced;
    const holds = Date.now() < at + lingerMs || this.#writers.recent.some((writer) => writer.since === since);
    return holds ? since : Infinity;
  }
}
