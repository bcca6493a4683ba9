import { ConfigurationTarget, Disposable, Uri, workspace } from "vscode";
import { z } from "zod";
import type { preferences } from "../../web/src/wire/types.gen";
import manifest from "../package.json";

export interface Settings extends Omit<preferences.Values, "theme"> {
  path: string;
  args: string[];
  env: Record<string, string | number | boolean>;
  bridgeSocket: string | number;
  ui: "terminal" | "webview" | "sidebar";
  statusBar: boolean;
  inlineChanges: boolean;
  errorsAfterEdit: boolean;
  errorsAfterEditWait: number;
  disabledTools: string[];
  rpcTrace: boolean;
  "permission.mode": string;
  "permission.dangerousPatterns": string[];
  "mcp.enabled": boolean;
}

export type Key = keyof Settings;

const ours = "archimedes";
const theirs = "pi-agent-studio";

const declared = manifest.contributes.configuration.properties;

export function isKey(key: string): key is Key {
  return `${ours}.${key}` in declared;
}

/** VS Code only underlines a value that breaks its declaration. */
export function isValid(key: Key, value: unknown): boolean {
  return z.fromJSONSchema(declared[`${ours}.${key}`] as z.core.JSONSchema.JSONSchema).safeParse(value).success;
}

/** An untrusted workspace sets nothing. VS Code would see to that for our settings, but not for Pi Agent Studio's. */
function stored(section: string, key: Key, folder?: string): unknown {
  const configuration = workspace.getConfiguration(section, folder === undefined ? undefined : Uri.file(folder));
  const { globalValue, workspaceValue, workspaceFolderValue } = configuration.inspect(key) ?? {};
  return workspace.isTrusted ? (workspaceFolderValue ?? workspaceValue ?? globalValue) : globalValue;
}

function given(key: Key, folder?: string): unknown {
  return stored(ours, key, folder) ?? (key === "path" || key === "args" ? undefined : stored(theirs, key, folder));
}

/** The person's own value, if it is a valid one. */
export function chosen<K extends Key>(key: K, folder?: string): Settings[K] | undefined {
  const value = given(key, folder);
  return value !== undefined && isValid(key, value) ? (value as Settings[K]) : undefined;
}

export function setting<K extends Key>(key: K, folder?: string): Settings[K] {
  return chosen(key, folder) ?? (declared[`${ours}.${key}`].default as Settings[K]);
}

/** The full names of those that are set to something that they cannot be. */
export function invalid(keys: readonly Key[], folder?: string): string[] {
  return keys
    .filter((key) => given(key, folder) !== undefined && chosen(key, folder) === undefined)
    .map((key) => `${ours}.${key}`);
}

/** Writes where the value in force is. Without a value, the default holds again. */
export async function save(key: Key, value: unknown): Promise<void> {
  const configuration = workspace.getConfiguration(ours);
  const local = workspace.isTrusted && configuration.inspect(key)?.workspaceValue !== undefined;
  const cleared = stored(theirs, key) === undefined ? undefined : declared[`${ours}.${key}`].default;
  await configuration.update(key, value ?? cleared, local ? ConfigurationTarget.Workspace : ConfigurationTarget.Global);
}

/** Differs whenever one of some settings does. */
export function fingerprint(keys: readonly Key[], folder?: string): string {
  return JSON.stringify(keys.map((key) => given(key, folder)));
}

export function onChange(keys: readonly Key[], hear: () => void): Disposable {
  const folders = (): string[] => workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
  const now = (): string => [undefined, ...folders()].map((folder) => fingerprint(keys, folder)).join();
  let last = now();
  const check = (): void => {
    const was = last;
    last = now();
    if (last !== was) hear();
  };
  return Disposable.from(workspace.onDidChangeConfiguration(check), workspace.onDidGrantWorkspaceTrust(check));
}
