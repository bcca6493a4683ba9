import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { setting } from "./settings";
import { t } from "./texts";

const fileName = process.platform === "win32" ? "archimedes.exe" : "archimedes";

export interface Program {
  path: string;
  /** It came with the extension. */
  bundled: boolean;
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
export function locate(extensionDir: string): Program {
  const named = expand(setting("path"));
  const bundled = join(extensionDir, "bin", fileName);
  const elsewhere = (name: string): string[] => searched().map((dir) => join(dir, name));
  const tried = !named ? [bundled, ...elsewhere(fileName)] : isAbsolute(named) ? [named] : elsewhere(named);
  const path = tried.find(canRun);
  if (path) return { path, bundled: path === bundled };
  throw new Error(
    named
      ? t("The setting archimedes.path names no program. Tried: {tried}", { tried: tried.join(", ") })
      : t("The archimedes program was not found. Set archimedes.path. Tried: {tried}", { tried: tried.join(", ") }),
  );
}
