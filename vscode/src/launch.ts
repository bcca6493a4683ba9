import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { join } from "node:path";
import type { BridgeServer } from "./bridge/server";
import { locate, type Program } from "./program";
import { chosen, invalid, setting } from "./settings";
import { t } from "./texts";

/** The settings that a program is started with, and does not see change. */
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
  program(): Program {
    const [name] = invalid(launchKeys);
    if (name) throw new Error(t("The setting {name} has a value that it cannot take.", { name }));
    return locate(this.#extensionDir);
  }

  /** The command line of the terminal UI. */
  terminal(): [string, ...string[]] {
    const { path, pi } = this.program();
    return pi ? [pi, "-e", join(this.#extensionDir, "pi"), ...this.#agentFlags()] : [path, ...this.#agentFlags()];
  }

  /** The arguments for the backend of the chats. */
  studio(): string[] {
    const { pi } = this.program();
    return ["studio", "--stdio", ...(pi ? ["--engine", pi] : []), "--", ...this.#agentFlags()];
  }

  #agentFlags(): string[] {
    return [...(setting("mcp.enabled") ? [] : ["--no-mcp"]), ...setting("args")];
  }

  /** What is added to VS Code's own environment. */
  async env(terminalId = ""): Promise<Record<string, string>> {
    const { url = "", socket = "" } = await this.#bridge.address();
    const patterns = chosen("permission.dangerousPatterns");
    return {
      ...Object.fromEntries(Object.entries(setting("env")).map(([name, value]) => [name, String(value)])),
      ARCHIMEDES_BIN: this.program().path, // for the package inside Pi
      PI_VSCODE_BRIDGE_URL: url,
      PI_VSCODE_BRIDGE_SOCKET: socket,
      PI_VSCODE_BRIDGE_TOKEN: this.#bridge.token,
      PI_VSCODE_TERMINAL_ID: terminalId,
      PI_VSCODE_STATUS_BAR: terminalId && setting("statusBar") ? "1" : "0",
      PI_VSCODE_DISABLED_TOOLS: JSON.stringify(setting("disabledTools")),
      PI_VSCODE_PERMISSION: JSON.stringify({ mode: chosen("permission.mode"), patterns }),
    };
  }

  async spawn(cwd: string, args: string[]): Promise<ChildProcessWithoutNullStreams> {
    // With this variable, an Electron app that the agent starts would run as Node.
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, ...(await this.env()) };
    const child = spawn(this.program().path, args, { cwd, env, windowsHide: true });
    child.stdin.on("error", () => undefined); // its end is reported
    child.stdout.setEncoding("utf8");
    child.stderr.setEncoding("utf8");
    return child;
  }
}
