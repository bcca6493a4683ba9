import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { setting } from "./settings";
import { t } from "./texts";

const fileName = process.platform === "win32" ? "archimedes.exe" : "archimedes";

export interface Program {
  path: string;
  /** It came with the extension. */
  bundled: boolean;
  /** The Pi that runs the sessions, if the setting names one. */
  pi?: string;
}

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** An editor that was started from the desktop may lack the shell's PATH. A relative entry would be the project's. */
function searched(): string[] {
  const usual = [join(homedir(), ".local/bin"), join(homedir(), "go/bin"), "/usr/local/bin", "/opt/homebrew/bin"];
  return [...new Set([...(process.env.PATH ?? "").split(delimiter), ...usual])].filter((dir) => isAbsolute(dir));
}

/** Takes a path as people paste it: with quotes, or from "~". */
export function expand(typed: string): string {
  return typed
    .trim()
    .replace(/^"(.*)"$/, "$1")
    .replace(/^~(?=$|[/\\])/, homedir);
}

/** Its error says what was tried. */
export function locate(extensionDir: string, folder: string): Program {
  const named = expand(setting("path", folder));
  const bundled = join(extensionDir, "bin", fileName);
  const elsewhere = (name: string): string[] => searched().map((dir) => join(dir, name));

  const candidates = isAbsolute(named) ? [named] : elsewhere(named);
  const chosen = named ? candidates.find(canRun) : "";
  if (chosen === undefined)
    throw new Error(
      t("The setting archimedes.path names no program. Tried: {tried}", { tried: candidates.join(", ") }),
    );
  const pi = /^(pi(\.(cmd|exe))?|cli\.js)$/i.test(basename(chosen)) ? chosen : undefined;
  if (chosen && !pi) return { path: chosen, bundled: false };

  const usual = [bundled, ...elsewhere(fileName)];
  const path = usual.find(canRun);
  if (!path)
    throw new Error(
      t("The archimedes program was not found. Set archimedes.path. Tried: {tried}", { tried: usual.join(", ") }),
    );
  return { path, bundled: path === bundled, pi };
}
