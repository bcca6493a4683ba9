import type { calls, chats, frontStudio } from "../wire/types.gen";

/** What a page posts to the VS Code extension. */
export type FromPage = { call: calls.Request } | { ready: true } | { restart: true };

/** What the extension posts to a page. A line has a reason once it is lost. */
export type ToPage = { reply: calls.Reply } | { line: { reason?: string } } | { place: Place } | { focus: true };

/** What a page shows: a route such as "/chat/ID", for a folder. VS Code keeps it over a reload of the window. */
export interface Place {
  folder: string;
  route: string;
}

/** A file's name is absolute, or relative to the page's folder. Lines count from 1. */
export interface FileRef {
  name: string;
  line?: number;
  column?: number;
}

export interface Overview {
  extension: string;
  editor: string;
  bridge: string;
  program?: string;
  /** Why the program cannot be found or started. */
  problem?: string;
  about?: frontStudio.About;
  models?: number;
}

export interface Surroundings {
  folders: { name: string; path: string }[];
  folder: string;
  /** By session. */
  terminals: Record<string, chats.Activity>;
  /** The session that was last in view. */
  current?: string;
}

export type Shortcut = "open" | "upgrade" | "openSettings" | "openSettingsJson" | "openModelsJson" | "editorSettings";

type None = Record<string, never>;

/** The extension serves these itself, as it does `preferences.*`. */
export interface EditorMethods {
  "editor.go": { params: { route: string }; result: unknown };
  "editor.entitle": { params: { title: string }; result: unknown };
  "editor.newSession": { params: None; result: unknown };
  "editor.openSession": { params: chats.Listed; result: unknown };
  "editor.chooseFolder": { params: { path: string }; result: unknown };
  "editor.hasFile": { params: FileRef; result: boolean };
  "editor.openFile": { params: FileRef; result: unknown };
  "editor.openDiff": { params: { name: string; before: string }; result: unknown };
  "editor.openExternal": { params: { url: string }; result: unknown };
  "editor.readEdits": { params: None; result: string };
  "editor.keepEdits": { params: { text: string }; result: unknown };
  "editor.overview": { params: None; result: Overview };
  "editor.run": { params: { shortcut: Shortcut }; result: unknown };
}

export interface EditorStreams {
  "editor.watch": { params: None; item: Surroundings };
}
