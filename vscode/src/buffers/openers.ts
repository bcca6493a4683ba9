import { execFile } from "node:child_process";
import { closeSync, constants, openSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { realpath } from "node:fs/promises";

/** One who appends goes on at the end of whatever has been saved, and so is in nobody's way. */
type Access = "read" | "write" | "append";

/** libuv's UV_FS_O_EXLOCK, which Node passes on but does not name. It shares the file with nobody. */
const exclusive = 0x10000000;
const lsofMs = 5000;

/** Whether another process may be in the middle of writing a file. */
export async function hasWriter(path: string): Promise<boolean> {
  return (await accesses(path)).includes("write");
}

/** Whether one of some processes is in the middle of reading or writing a file. */
export async function isInUse(path: string, pids: number[]): Promise<boolean> {
  return pids.length > 0 && (await accesses(path, pids)).some((access) => access !== "append");
}

async function accesses(path: string, pids?: number[]): Promise<Access[]> {
  const real = await realpath(path).catch(() => path);
  if (process.platform === "win32") return byExclusiveOpen(real);
  return process.platform === "linux" ? byProc(real, pids) : byLsof(real, pids);
}

/** Processes end, and those of other users cannot be looked into. */
function orNone<T>(look: () => T[]): T[] {
  try {
    return look();
  } catch {
    return [];
  }
}

/** It is synchronous since /proc waits for no disk, and the thread pool would take many times as long. */
export function byProc(path: string, pids = readdirSync("/proc").map(Number).filter(Boolean)): Access[] {
  const through = (pid: number, fd: string): Access[] => {
    if (readlinkSync(`/proc/${pid}/fd/${fd}`) !== path) return [];
    const flags = parseInt(/^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/${fd}`, "utf8"))?.[1] ?? "", 8);
    if (!(flags & (constants.O_WRONLY | constants.O_RDWR))) return ["read"];
    return [flags & constants.O_APPEND ? "append" : "write"];
  };
  return pids.flatMap((pid) =>
    orNone(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) => orNone(() => through(pid, fd))),
  );
}

/** lsof prints a line for each field: "f" begins a descriptor, "a" has its access, and "G" its flags. */
export async function byLsof(path: string, pids?: number[]): Promise<Access[]> {
  const program = process.platform === "darwin" ? "/usr/sbin/lsof" : "lsof";
  const args = ["-w", "-n", "-P", "-F", "faG", "+fg", ...(pids ? ["-a", "-p", pids.join()] : []), "--", path];
  // It fails if it finds nothing.
  const output = await new Promise<string>((resolve) =>
    execFile(program, args, { timeout: lsofMs }, (_, stdout) => resolve(stdout)),
  );
  return output
    .split(/^f/m)
    .slice(1)
    .map((fields) => (!/^a[wu]/m.test(fields) ? "read" : /^G(.*,)?AP\b/m.test(fields) ? "append" : "write"));
}

/** Windows tells only that somebody has the file open. */
function byExclusiveOpen(path: string): Access[] {
  try {
    closeSync(openSync(path, constants.O_RDONLY | exclusive));
    return [];
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EBUSY" ? ["write"] : [];
  }
}
