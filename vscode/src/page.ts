import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Disposable, Uri, type Webview } from "vscode";
import type { FromPage, Place, ToPage } from "../../web/src/editor/protocol";
import type { calls } from "../../web/src/wire/types.gen";
import type { Backend, Outcome } from "./backend";

/** Begins a call that the extension serves itself, and returns what cancels it, or nothing if it is Go's. */
export type Serve = (
  page: Page,
  method: string,
  params: unknown,
  hear: (outcome: Outcome) => void,
) => (() => void) | undefined;

export interface PageServices {
  /** The built files of web/. */
  files: Uri;
  backend: (folder: string) => Backend;
  serve: Serve;
}

/** The view or panel that a page is in. */
export interface Frame {
  webview: Webview;
  /** It has the side bar's colours. */
  side: boolean;
  entitle?: (title: string) => void;
}

/** One of Studio's pages. It passes the page's calls to the backend of its folder. */
export class Page {
  readonly frame: Frame;
  place: Place;
  readonly #services: PageServices;
  readonly #open = new Map<number, () => void>();
  readonly #listening: Disposable;
  #following?: Disposable;
  #ready = false;

  constructor(services: PageServices, frame: Frame, place: Place) {
    this.#services = services;
    this.frame = frame;
    this.place = place;
    frame.webview.options = { enableScripts: true, localResourceRoots: [services.files] };
    this.#listening = frame.webview.onDidReceiveMessage((message: FromPage) => this.#hear(message));
    this.#load();
  }

  get backend(): Backend {
    return this.#services.backend(this.place.folder);
  }

  show(place: Place): void {
    const moved = place.folder !== this.place.folder;
    this.place = place;
    if (moved) this.#load();
    else this.#post({ place });
  }

  focusComposer(): void {
    this.#post({ focus: true });
  }

  dispose(): void {
    this.#hangUp();
    this.#listening.dispose();
  }

  #load(): void {
    this.#hangUp();
    const { webview, side } = this.frame;
    const { files } = this.#services;
    const own = webview.cspSource;
    const policy = `default-src 'none'; script-src ${own}; style-src ${own} 'unsafe-inline'; font-src ${own}; worker-src blob:; img-src ${own} data: blob:; connect-src ${own}; form-action 'none'`;
    // VS Code loads a page anew only if its text differs.
    webview.html = readFileSync(Uri.joinPath(files, "index.html").fsPath, "utf8")
      .replace("<html", `<html data-load="${randomUUID()}"${side ? " data-side" : ""}`)
      .replace("<head>", () => `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`)
      .replaceAll('="./', () => `="${webview.asWebviewUri(files).toString()}/`);
  }

  #hangUp(): void {
    this.#ready = false;
    this.#following?.dispose();
    this.#following = undefined;
    this.#open.forEach((cancel) => cancel());
    this.#open.clear();
  }

  #hear(message: FromPage): void {
    if ("ready" in message) {
      this.#hangUp(); // a page that is moved to another window starts over
      this.#ready = true;
      this.#post({ place: this.place });
    } else if ("restart" in message) {
      this.backend.start();
    } else if (this.#ready) {
      this.#begin(message.call);
    }
  }

  #begin({ id, method, params }: calls.Request): void {
    this.#open.get(id)?.(); // after a restart, a page begins its watches again
    this.#open.delete(id);
    if (!method) return;
    const hear = ({ item, result, error }: Outcome): void => {
      if (item === undefined) this.#open.delete(id);
      if (error?.code !== "lost") this.#post({ reply: { id, item, result, error } });
    };
    this.#open.set(id, this.#services.serve(this, method, params, hear) ?? this.#forward(method, params, hear));
  }

  /** A page that calls no method of Go's is not told of a failure, and works without the program. */
  #forward(method: string, params: unknown, hear: (outcome: Outcome) => void): () => void {
    const { backend } = this;
    const cancel = backend.begin(method, params, hear);
    this.#following ??= backend.onChange(() => this.#post({ line: { reason: backend.failure } }));
    return cancel;
  }

  #post(message: ToPage): void {
    if (this.#ready) void this.frame.webview.postMessage(message);
  }
}
