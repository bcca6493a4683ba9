import { ConfigurationTarget, workspace, type Disposable } from "vscode";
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
function stored(section: string, key: Key): unknown {
  const { globalValue, workspaceValue } = workspace.getConfiguration(section).inspect(key) ?? {};
  return workspace.isTrusted ? (workspaceValue ?? globalValue) : globalValue;
}

function given(key: Key): unknown {
  return stored(ours, key) ?? (key === "path" || key === "args" ? undefined : stored(theirs, key));
}

/** The person's own value, if it is a valid one. */
export function chosen<K extends Key>(key: K): Settings[K] | undefined {
  const value = given(key);
  return value !== undefined && isValid(key, value) ? (value as Settings[K]) : undefined;
}

export function setting<K extends Key>(key: K): Settings[K] {
  return chosen(key) ?? (declared[`${ours}.${key}`].default as Settings[K]);
}

/** The full names of those that are set to something that they cannot be. */
export function invalid(keys: readonly Key[]): string[] {
  return keys.filter((key) => given(key) !== undefined && chosen(key) === undefined).map((key) => `${ours}.${key}`);
}

/** Writes where the value in force is. Without a value, the default holds again. */
export async function save(key: Key, value: unknown): Promise<void> {
  const configuration = workspace.getConfiguration(ours);
  const local = workspace.isTrusted && configuration.inspect(key)?.workspaceValue !== undefined;
  const cleared = stored(theirs, key) === undefined ? undefined : declared[`${ours}.${key}`].default;
  await configuration.update(key, value ?? cleared, local ? ConfigurationTarget.Workspace : ConfigurationTarget.Global);
}

export function onChange(keys: readonly Key[], hear: () => void): Disposable {
  const now = (): string => JSON.stringify(keys.map(given));
  let last = now();
  return workspace.onDidChangeConfiguration(() => {
    if (last !== (last = now())) hear();
  });
}
