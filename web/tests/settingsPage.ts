import type { Locator, Page } from "@playwright/test";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { pi } from "./paths";
import { test as base, expect, type World } from "./world";

/** The settings pages, as a person uses them. */
export class SettingsPage {
  /** All that Go has sent to the page. */
  frames: string[] = [];
  page: Page;
  main: Locator;
  dialog: Locator;

  constructor(readonly world: World) {
    this.page = world.page;
    this.main = this.page.getByRole("main");
    this.dialog = this.page.getByRole("dialog").last();
    this.page.on("websocket", (socket) =>
      socket.on("framereceived", ({ payload }) => this.frames.push(String(payload))),
    );
  }

  get received() {
    return this.frames.join("\n");
  }

  /** A path in the agent directory. */
  path(name: string) {
    return join(this.world.agentDir, name);
  }

  write(name: string, content: unknown) {
    return this.world.write(this.path(name), content);
  }

  read(name: string) {
    return this.world.read(this.path(name));
  }

  json(name: string) {
    return JSON.parse(this.read(name));
  }

  tab(name: string) {
    return this.main.getByRole("navigation").getByRole("button", { name }).click();
  }

  button(name: string, within = this.main) {
    return within.getByRole("button", { name, exact: true });
  }

  field(name: string, within = this.main) {
    return within.getByLabel(name, { exact: true }).and(this.page.locator("input, select, textarea, [role=switch]"));
  }

  entry(name: string) {
    return this.main.getByRole("listitem").filter({ has: this.page.getByText(name, { exact: true }) });
  }

  /** Opens a folded group, and returns it. */
  async unfold(name: string, within = this.main) {
    const group = within.getByRole("group", { name, exact: true }).first();
    await group.getByRole("button").first().click();
    return group;
  }

  /** Types or chooses values, by their fields' labels. */
  async fill(values: Record<string, string>, within = this.main) {
    for (const [name, value] of Object.entries(values)) {
      const field = this.field(name, within).first();
      if (await field.evaluate((element) => element.matches("select"))) await field.selectOption({ label: value });
      else await field.fill(value);
    }
  }

  async addRow(name: string, value: string, within = this.main) {
    await this.button("Add a row", within).first().click();
    await within.getByLabel("Name in row").last().fill(name);
    await this.fill({ [`Value of ${name}`]: value }, within);
  }

  async save(button = "Save") {
    await this.button(button).click();
    await expect(this.main.getByRole("status").filter({ hasText: "Unsaved changes" })).toBeHidden();
  }

  async refused(why: string | RegExp) {
    await this.button("Save").click();
    await expect(this.main.getByRole("alert")).toContainText(why);
  }

  confirm(action: string) {
    return this.button(action, this.dialog).click();
  }

  /** Runs the real Pi in the project, and returns all that it prints. */
  async pi(...args: string[]) {
    const run = promisify(execFile)(pi, args, { cwd: this.world.project, env: this.world.env });
    run.child.stdin!.end();
    const { stdout, stderr } = await run;
    return stdout + stderr;
  }
}

export const test = base.extend<{ settings: SettingsPage }>({
  settings: ({ world }, use) => use(new SettingsPage(world)),
});
