import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { join } from "node:path";
import type { BridgeServer } from "./bridge/server";
import { locate, type Program } from "./program";
import { chosen, invalid, setting } from "./settings";
import { t } from "./texts";

/** The settings that a program is started with, and does not see change. Each folder may have its own. */
export const launchKeys = [
  "path",
  "args",
  "env",
  "disabledTools",
  "permission.mode",
  "permission.dangerousPatterns",
  "mcp.enabled",
] as const;

/** Turns the settings into a command line and an environment. */
export class Launcher {
  readonly #extensionDir: string;
  readonly #bridge: BridgeServer;

  constructor(extensionDir: string, bridge: BridgeServer) {
    this.#extensionDir = extensionDir;
    this.#bridge = bridge;
  }

  /** A mistyped guard must not pass for none, so any such setting stops the start. */
  program(folder: string): Program {
    const [name] = invalid(launchKeys, folder);
    if (name) throw new Error(t("The setting {name} has a value that it cannot take.", { name }));
    return locate(this.#extensionDir, folder);
  }

  /** The command line of the terminal UI. */
  terminal(folder: string): [string, ...string[]] {
    const { path, pi } = this.program(folder);
    return pi
      ? [pi, "-e", join(this.#extensionDir, "pi"), ...this.#agentFlags(folder)]
      : [path, ...this.#agentFlags(folder)];
  }

  /** The arguments for the backend of the chats. */
  studio(folder: string): string[] {
    const { pi } = this.program(folder);
    return ["studio", "--stdio", ...(pi ? ["--engine", pi] : []), "--", ...this.#agentFlags(folder)];
  }

  #agentFlags(folder: string): string[] {
    return [...(setting("mcp.enabled", folder) ? [] : ["--no-mcp"]), ...setting("args", folder)];
  }

  /** What is added to VS Code's own environment. */
  async env(folder: string, terminalId = ""): Promise<Record<string, string>> {
    const { url = "", socket = "" } = await this.#bridge.address();
    const patterns = chosen("permission.dangerousPatterns", folder);
    return {
      ...Object.fromEntries(Object.entries(setting("env", folder)).map(([name, value]) => [name, String(value)])),
      ARCHIMEDES_BIN: this.program(folder).path, // for the package inside Pi
      PI_VSCODE_BRIDGE_URL: url,
      PI_VSCODE_BRIDGE_SOCKET: socket,
      PI_VSCODE_BRIDGE_TOKEN: this.#bridge.token,
      PI_VSCODE_TERMINAL_ID: terminalId,
      PI_VSCODE_STATUS_BAR: terminalId && setting("statusBar") ? "1" : "0",
      PI_VSCODE_DISABLED_TOOLS: JSON.stringify(setting("disabledTools", folder)),
      PI_VSCODE_PERMISSION: JSON.stringify({ mode: chosen("permission.mode", folder), patterns }),
    };
  }

  async spawn(cwd: string, args: string[]): Promise<ChildProcessWithoutNullStreams> {
    // With this variable, an Electron app that the agent starts would run as Node.
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, ...(await this.env(cwd)) };
    const child = spawn(this.program(cwd).path, args, { cwd, env, windowsHide: true });
    child.stdin.on("error", () => undefined); // its end is reported
    child.stdout.setEncoding("utf8");
    child.stderr.setEncoding("utf8");
    return child;
  }
}
