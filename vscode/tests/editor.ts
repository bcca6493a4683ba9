import type { Frame, Page } from "@playwright/test";
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { root } from "../../web/tests/paths";
import { test as base, expect, type World } from "../../web/tests/world";

export { expect };

const tools = join(root, ".tools/vscode");
const codeServer = [join(tools, "share/code-server/out/node/entry.js"), "--auth", "none"];
const node = join(tools, "bin/node");

/** Real VS Code, with the built extension installed, in the world's home. */
export class Editor {
  page: Page;
  settingsFile: string;
  #server?: ChildProcess;

  constructor(
    readonly world: World,
    readonly extensions: string,
  ) {
    this.page = world.page;
    this.settingsFile = join(world.home, "code/User/settings.json");
  }

  /** Writes the user's settings of VS Code. */
  settings(values = {}) {
    this.world.write(this.settingsFile, {
      "terminal.integrated.gpuAcceleration": "off", // or the terminal has no text to read
      "workbench.startupEditor": "none",
      "window.autoDetectColorScheme": true,
      "workbench.secondarySideBar.defaultVisibility": "hidden",
      "chat.disableAIFeatures": true,
      "files.autoSave": "off",
      "telemetry.telemetryLevel": "off",
      "typescript.disableAutomaticTypeAcquisition": true,
      "json.schemaDownload.enable": false,
      "security.workspace.trust.startupPrompt": "never",
      ...values,
    });
  }

  /** Writes the remote settings, which outrank the user's, and whose file the window watches. */
  change(values: object) {
    this.world.write(join(this.world.home, "code/Machine/settings.json"), values);
  }

  stored() {
    return JSON.parse(this.world.read(this.settingsFile) || "{}"); // VS Code empties the file before it writes
  }

  async open(settings = {}, { workspace = "", trusted = true } = {}) {
    this.settings(settings);
    this.change({});
    const extensions = join(this.world.home, "extensions");
    cpSync(this.extensions, extensions, { recursive: true });
    const flags = ["--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    flags.push("--user-data-dir", join(this.world.home, "code"), "--extensions-dir", extensions);
    flags.push("--reconnection-grace-time", "5"); // a closed tab may look like a lost connection
    if (trusted) flags.push("--disable-workspace-trust");
    const env = { ...this.world.env, EXTENSIONS_GALLERY: "{}" };
    this.#server = spawn(node, [...codeServer, ...flags], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    let output = "";
    this.#server.stdout!.on("data", (text) => (output += text));
    await expect.poll(() => output, { timeout: 60_000 }).toContain("listening on http");
    const address = /listening on (http\S+)/.exec(output)![1];
    await this.page.goto(address + (workspace ? `?workspace=${workspace}` : `?folder=${this.world.project}`));
    await this.activated();
  }

  async activated() {
    await this.page.locator('[id="archimedes.archimedes.archimedes.status"]').waitFor({ timeout: 90_000 });
  }

  async close() {
    if (!this.#server) return;
    const exit = once(this.#server, "exit");
    process.kill(-this.#server.pid!, "SIGKILL");
    await exit;
    await expect.poll(() => this.processes()).toEqual([]);
  }

  async #pick(typed: string, label: string) {
    const names = `[aria-label="${label}"], [aria-label^="${label},"]`;
    const row = typed.startsWith(">") ? `:is(${names})` : `[aria-label^="${label}"]`;
    const found = this.page.locator(`.quick-input-list .monaco-list-row${row}`).first();
    const field = this.page.locator(".quick-input-box input");
    // VS Code may answer from the files that it listed when it was last opened.
    await expect(async () => {
      if (await field.isVisible()) await field.press("Escape");
      await this.page.locator(".command-center-center").click();
      await field.fill(typed);
      await found.waitFor({ timeout: 10_000 });
    }).toPass({ timeout: 60_000 });
    await found.click();
  }

  async run(command: string) {
    await this.#pick(`>${command}`, command);
  }

  async edit(file: string) {
    await this.#pick(file, basename(file));
    await expect(this.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`)).toBeVisible();
  }

  async reload() {
    const loaded = this.page.waitForEvent("load");
    await this.run("Developer: Reload Window");
    await loaded;
    await this.activated();
  }

  /** The page in view that has such an element. */
  async view(selector: string) {
    let found: Frame | undefined;
    const shows = async (frame: Frame) =>
      (await frame.locator(selector).first().isVisible()) &&
      (await (await frame.parentFrame()!.frameElement()).isVisible());
    await expect(async () => {
      for (const frame of this.page.frames()) if (await shows(frame).catch(() => false)) found = frame;
      expect(found, selector).toBeDefined();
    }).toPass({ timeout: 60_000 });
    return found!;
  }

  /** Points the world's locators at the chat in view. */
  async chat() {
    return (this.world.view = await this.view(".composer"));
  }

  /** Clicks an icon of the activity bar. */
  async activity(name: string) {
    await this.page
      .locator(`.activitybar a:is([aria-label="${name}"], [aria-label^="${name} ("], [aria-label^="${name} -"])`)
      .locator("..")
      .click();
  }

  tab(name: string | RegExp) {
    return this.page.locator(".tabs-container .tab").filter({ hasText: name });
  }

  /** The lines of a file that are in view. */
  text(file: string) {
    return this.page.locator(`.monaco-editor[data-uri$="${file}"] .view-lines`);
  }

  get terminal() {
    return this.page.locator(".xterm-rows:visible");
  }

  async type(line: string) {
    await this.page.locator(".xterm:visible").click();
    await this.page.keyboard.type(line);
    await expect(this.terminal).toContainText(line);
    await this.page.keyboard.press("Enter");
  }

  notice(text: string) {
    return this.page.locator(".notification-toast").filter({ hasText: text });
  }

  /** The programs that this window's extension has started. */
  processes() {
    return readdirSync("/proc").flatMap((pid) => {
      try {
        const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, "utf8").split("\0").slice(0, -1);
        const args = read("cmdline");
        if (!args[0].startsWith(this.world.home) || basename(args[0]) !== "archimedes") return [];
        const env = Object.fromEntries(read("environ").map((pair) => pair.split(/=(.*)/s)));
        return [{ pid: Number(pid), args: args.slice(1), env }];
      } catch {
        return []; // no process, or one that has ended
      }
    });
  }

  /** With PICTURES=dir, saves one in the dark and one in the light theme. */
  async picture(name: string) {
    if (!process.env.PICTURES) return;
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`).waitFor();
      await this.page.waitForTimeout(1500); // for the eye alone
      await this.page.screenshot({ path: `${process.env.PICTURES}/${name}-${colorScheme}.png` });
    }
  }
}

export const test = base.extend<{ editor: Editor }, { installed: string }>({
  installed: [
    async ({}, use) => {
      const home = mkdtempSync(join(tmpdir(), "vscode-"));
      const dirs = ["--user-data-dir", join(home, "code"), "--extensions-dir", join(home, "extensions")];
      execFileSync(node, [...codeServer, ...dirs, "--install-extension", join(root, "bin/archimedes.vsix")], {
        env: { HOME: home, EXTENSIONS_GALLERY: "{}" },
      });
      await use(join(home, "extensions"));
      rmSync(home, { recursive: true });
    },
    { scope: "worker" },
  ],
  editor: async ({ world, installed }, use) => {
    const editor = new Editor(world, installed);
    await use(editor);
    const complaints = [...world.complaints]; // closing the window cancels what it still loads, which it reports
    await world.page.close();
    await editor.close();
    // VS Code has complaints of its own, and loads our files from addresses that only look like another host's.
    world.complaints = complaints.filter(
      (text) => !/^https?:/.test(text) && /pages\/assets|Content Security Policy/.test(text),
    );
  },
});
