import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";
import { until } from "../until";

/** How long git gets to write the other files of a checkout. */
const checkoutMs = 1000;

/** Whether git has most likely written a file, as for a checkout or a stash. It then writes its index last. */
export async function isFromGit(path: string): Promise<boolean> {
  try {
    const cwd = dirname(path);
    const { stdout } = await promisify(execFile)("git", ["rev-parse", "--git-path", "index"], { cwd });
    const index = resolve(cwd, stdout.trimEnd());
    await until(() => !existsSync(`${index}.lock`), checkoutMs);
    return statSync(index).mtimeMs >= statSync(path).mtimeMs;
  } catch {
    return false; // it is in no repository
  }
}
