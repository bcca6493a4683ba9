import { test as base, expect, type Frame, type Locator, type Page } from "@playwright/test";
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Model } from "./model";
import { archimedes, pi } from "./paths";

export { expect };

/** A PNG of two by two pixels. */
export const picture = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAIAAAACCAIAAAD91JpzAAAAF0lEQVR4nGOwybszLeAEg8aWVR+muQEALAAGh3JLmP4AAAAASUVORK5CYII=",
  "base64",
);

/** The id of the Pi that a Studio has started. */
export const piOf = (studio: number) => Number(execFileSync("pgrep", ["-P", String(studio)]));

/** A throwaway home with a project, a scripted model, and Studio once it is opened. */
export class World {
  home = realpathSync(mkdtempSync(join(tmpdir(), "studio-")));
  agentDir = join(this.home, ".pi/agent");
  project = join(this.home, "project");
  sessionDir = join(this.agentDir, "sessions", `-${this.project.replaceAll("/", "-")}--`);
  model = new Model();
  env: Record<string, string> = {
    HOME: this.home,
    PATH: process.env.PATH!,
    PI_OFFLINE: "1",
    LANG: "C.UTF-8",
    // Without this, a sign-in would find this machine's keyring.
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.home}/no-bus`,
  };
  /** The printed link, with its token. */
  link = "";
  /** What the browser complained of. A test that expects a complaint takes it out. */
  complaints: string[] = [];
  program = archimedes;
  /** Starts the command line, as for another user. */
  wrapper: string[] = [];
  /** Studio's own flags. */
  flags: string[] = [];
  server?: ChildProcess;
  others: ChildProcess[] = [];

  /** Where the chat is: the page, or a frame of VS Code's. */
  view: Page | Frame;

  constructor(readonly page: Page) {
    this.view = page;
  }

  /** A relative path is in the project. Anything but text and bytes is written as JSON. */
  write(path: string, content: unknown) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(file, raw ? content : JSON.stringify(content, null, 2));
    return file;
  }

  read(path: string) {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  /** The text of each session file. */
  sessions() {
    return globSync(join(this.sessionDir, "*.jsonl")).map((path) => this.read(path));
  }

  /** Writes the user's settings.json, with extra members. */
  settings(extra = {}) {
    this.write(join(this.agentDir, "settings.json"), {
      defaultProvider: "scripted",
      defaultModel: "m",
      retry: { baseDelayMs: 1 },
      "archimedes.sessionName": { enabled: false },
      ...extra,
    });
  }

  /** Writes Studio's own settings. */
  preferences(values) {
    this.write(join(this.agentDir, "archimedes/studio.json"), { version: 1, ...values });
  }

  async start(...args: string[]) {
    const [program, ...rest] = [...this.wrapper, this.program, "studio", "--no-open", ...this.flags, ...args];
    this.server = spawn(program, rest, { cwd: this.project, env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    for await (const line of createInterface(this.server.stdout!)) {
      if ((this.link = line.match(/http:\S+/)?.[0] ?? "")) return;
    }
    throw new Error("Studio printed no link");
  }

  /** Starts Studio if need be, and shows a route such as "/settings/models". */
  async open(route = "", page = this.page) {
    if (!this.server) await this.start();
    await page.goto(this.link.replace("#", `#${route && route + "&"}`));
  }

  /** Starts another program, which ends with the test. */
  spawn(program: string, args: string[], env = {}) {
    const child = spawn(program, args, { cwd: this.project, env: { ...this.env, ...env } });
    this.others.push(child);
    return child;
  }

  async stop() {
    if (this.server?.kill()) await once(this.server, "exit");
    this.server = undefined;
  }

  get composer() {
    return this.view.getByRole("textbox", { name: "Message", exact: true });
  }

  /** The field in which a sent or queued message is edited. */
  get rewrite() {
    return this.view.getByRole("textbox", { name: "Edited message" });
  }

  get transcript() {
    return this.view.getByRole("log");
  }

  /** The open form, once it takes keys. */
  get form() {
    return this.view.locator(".form-card[data-armed=true]");
  }

  button(name: string | RegExp, within: Page | Frame | Locator = this.view) {
    return within.getByRole("button", { name, exact: true });
  }

  async send(text: string, key = "Enter") {
    await this.composer.fill(text);
    await this.composer.press(key);
  }

  /** Sends a prompt, and waits for the end of the scripted answer. */
  async exchange(prompt: string, answer: string) {
    this.model.play({ text: answer });
    await this.send(prompt);
    await expect(this.transcript).toContainText(answer.replaceAll("*", ""));
    await this.settled();
  }

  /** Waits until the agent no longer works. */
  async settled() {
    await expect(this.view.getByRole("button", { name: "Stop the agent" })).toBeHidden();
  }
}

export const test = base.extend<{ world: World; onPi: boolean }>({
  onPi: [false, { option: true }],
  world: async ({ page, onPi }, use) => {
    const world = new World(page);
    if (onPi) world.flags = ["--engine", pi];
    mkdirSync(world.project);
    await world.model.start();
    const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
    const models = ["m", "other"].map((id) => ({ id, reasoning: true, input: ["text", "image"], cost }));
    const scripted = { api: "openai-completions", baseUrl: world.model.baseUrl, apiKey: "scripted-key", models };
    world.write(join(world.agentDir, "models.json"), { providers: { scripted } });
    world.settings();

    page.on("pageerror", (error) => world.complaints.push(error.stack ?? String(error)));
    page.on("console", (message) => message.type() === "error" && world.complaints.push(message.text()));
    page.on("request", (request) => {
      if (!/^(data:|blob:|http:\/\/127\.0\.0\.1:)/.test(request.url())) world.complaints.push(request.url());
    });
    await use(world);
    await page.close();
    await world.stop();
    await Promise.all(world.others.map((child) => child.kill() && once(child, "exit")));
    const rejections = await world.model.stop();
    rmSync(world.home, { recursive: true });
    expect(rejections, "a provider would have refused these requests").toEqual([]);
    expect(world.complaints, "errors, and requests to other hosts").toEqual([]);
  },
});
