import { readFileSync } from "node:fs";
import { call, gate } from "../../web/tests/model";
import { expect, test } from "./editor";

const source = "export const answer: number = 'forty-two';\nexport const double = (n: number) => n * 2;\n";

test("the terminal sees the editor: its status, selection and diagnostics", async ({ editor, world, page }) => {
  world.write("src/answer.ts", source);
  await editor.open({ "archimedes.env": { GREETING: "it's $HOME" }, "archimedes.args": ["--name", 'A "quoted" name'] });
  await editor.edit("src/answer.ts");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Shift+End");
  await page.locator('.editor-actions a[aria-label^="Open (Shift+Alt+P)"]').click();
  await expect(editor.terminal).toContainText("answer.ts:2:1–2:44 typescript ✗1", { timeout: 90_000 });
  const [{ pid, args }] = editor.processes();
  expect(args).toEqual(["--name", 'A "quoted" name']);
  const parent = /PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1];
  expect(readFileSync(`/proc/${parent}/cmdline`, "utf8")).toContain("ptyHost");

  world.model.play(
    call("bash", { command: 'echo "$GREETING [$PI_VSCODE_BRIDGE_TOKEN]"' }),
    call("vscode_get_diagnostics", { filePath: "src/answer.ts" }),
    { text: "It is a string." },
  );
  await editor.type("What is wrong?");
  await expect(editor.terminal).toContainText("It is a string.");
  expect(world.model.said).toContainEqual(expect.stringContaining("it's $HOME []"));
  expect(world.model.heard!.Text).toContain("Type 'string' is not assignable to type 'number'");
  await expect(editor.terminal).toContainText("✗ answer.ts:1 Type");
  await editor.picture("terminal");

  await editor.type("/vscode-selection explain this");
  await expect
    .poll(() => world.model.heard!.Text)
    .toMatch(/^explain this\n[^]*"text":"export const double[^]*answer\.ts/);
  await editor.type("/vscode-diagnostics why does it fail.");
  await expect.poll(() => world.model.heard!.Text).toMatch(/^why does it fail\.\n[^]*"code":2322/);

  await editor.run("Archimedes: Add Selection to Archimedes");
  await expect(editor.terminal).toContainText("src/answer.ts:2");
  await editor.run("Archimedes: Open");
  expect(editor.processes()).toHaveLength(1);
});

test("a terminal's session is listed, and outlasts a reload and a crash", async ({ editor, world, page }) => {
  world.write("notes.txt", "");
  await editor.open();
  await editor.edit("notes.txt");
  await page.keyboard.press("Alt+Shift+P");
  await expect(editor.terminal).toContainText("project");
  const answer = gate();
  world.model.play({ text: "Eureka.", until: answer.promise });
  await editor.type("Weigh the crown");
  await editor.activity("Archimedes");
  const sessions = await editor.view(".sessions");
  const row = sessions.getByRole("listitem").filter({ hasText: "Weigh the crown" });
  await expect(row.getByRole("img", { name: "Running" })).toBeVisible();
  await editor.picture("sessions");
  answer.resolve();
  await expect(row.getByRole("img", { name: "Idle" })).toBeVisible();

  const inTerminal = () => editor.processes().filter(({ args }) => args[0] !== "studio");
  await editor.tab("notes.txt").click();
  await editor.reload();
  await expect(editor.terminal).toContainText("Eureka.");
  await expect(page.locator(".editor-group-container")).toHaveCount(2);
  await expect.poll(inTerminal).toHaveLength(1);

  process.kill(inTerminal()[0].pid, "SIGKILL");
  await world.button("Restart", editor.notice("Archimedes has stopped in its terminal")).click();
  await expect(editor.terminal).toContainText("Eureka.");
  await editor.type("/quit");
  await expect.poll(inTerminal).toEqual([]);

  await (await editor.view(".sessions")).getByRole("button", { name: /^Weigh the crown/ }).click();
  await expect(editor.terminal).toContainText("Eureka.");
  expect(world.sessions()).toHaveLength(1);
  await expect(editor.notice("Archimedes has stopped")).toBeHidden();

  await page.close();
  await expect.poll(() => editor.processes()).toEqual([]);
});

test("a terminal's session takes a stricter mode, asks, is renamed, and is deleted as it works", async ({
  editor,
  world,
  page,
}) => {
  await editor.open({ "archimedes.permission.mode": "FullAccess" });
  await editor.run("Archimedes: Open");
  await expect(editor.terminal).toContainText(/full/i);
  editor.change({ "archimedes.permission.mode": "AskForApproval" });
  await expect(editor.notice("Sessions take the changed settings")).toBeVisible();
  await expect(editor.terminal).not.toContainText(/full/i);
  await editor.run("Notifications: Clear All Notifications");
  await editor.type("/new");
  world.model.play(call("bash", { command: "rm -rf ../scratch" }), { text: "Working on", until: gate().promise });
  await editor.type("Tidy up");
  await editor.activity("Archimedes");
  const sessions = await editor.view(".sessions");
  await expect(sessions.getByRole("img", { name: "Waiting for you" })).toBeVisible();

  const choose = async (title: string, action: string) => {
    await sessions.getByRole("listitem").hover();
    await world.button(`Actions for ${title}`, sessions).click();
    await sessions.getByText(action).click();
  };
  await choose("Tidy up", "Rename");
  await sessions.getByLabel("Session name").fill("Spring clean");
  await page.keyboard.press("Enter");
  await expect(sessions.getByRole("listitem")).toContainText("Spring clean");

  await page.locator(".xterm:visible").click();
  await page.keyboard.press("Enter");
  await expect(sessions.getByRole("img", { name: "Running" })).toBeVisible();
  await expect(editor.terminal).toContainText("Spring clean");
  await choose("Spring clean", "Delete");
  await world.button("Delete", sessions.getByRole("dialog")).click();
  await expect(sessions.getByText("No sessions yet")).toBeVisible();
  expect(world.sessions()).toEqual([]);
  await expect(editor.terminal).toBeHidden();
  await expect(page.locator(".notification-toast")).toBeHidden();
});

test("each terminal keeps its draft, and a whole screen, through reloads, restarts and resizes", async ({
  editor,
  world,
  page,
}) => {
  const draft = async (text: string) => {
    await expect(editor.terminal).toContainText("Ask for anything");
    await page.locator(".xterm:visible").click();
    await page.keyboard.type(text);
    await expect(editor.terminal).toContainText(text);
  };
  const tabs = editor.tab(/./);
  const expectDrafts = async () => {
    await expect(tabs).toHaveCount(2);
    for (const [i, text] of ["first draft", "second draft"].entries()) {
      await tabs.nth(i).click();
      await expect(editor.terminal).toContainText(new RegExp(`│\\s${text.replace(" ", "\\s")}\\s+│`));
      await expect(editor.terminal.getByText("draft")).toHaveCount(1);
    }
  };
  await editor.open();
  await editor.run("Archimedes: Open");
  await expect(editor.terminal).toContainText("project");
  world.model.play({ text: "Eureka." });
  await editor.type("Weigh the crown");
  await expect(editor.terminal).toContainText("Eureka.");
  await draft("first draft");
  await editor.activity("Archimedes");
  await world.button("New session", await editor.view(".sessions")).click();
  await draft("second draft");
  await editor.reload();
  await expectDrafts();

  const inTerminals = () => editor.processes().filter(({ args }) => args[0] !== "studio");
  editor.change({ "archimedes.env": { RESTARTED: "1" } });
  await world.button("Restart", editor.notice("Sessions take the changed settings")).click();
  await expect.poll(() => inTerminals().map(({ env }) => env.RESTARTED)).toEqual(["1", "1"]);
  await expectDrafts();

  // A program that is stopped stands for one on a busy machine, which hears of a size long after it has changed.
  const rows = async () => (await editor.terminal.locator("> div").allTextContents()).map((row) => row.trimEnd());
  const before = await rows();
  for (const { pid } of inTerminals()) process.kill(pid, "SIGSTOP");
  await page.setViewportSize({ width: 700, height: 400 });
  await expect.poll(async () => (await rows()).length).toBeLessThan(before.length);
  await page.setViewportSize({ width: 1280, height: 800 });
  await expect.poll(async () => (await rows()).length).toBe(before.length);
  for (const { pid } of inTerminals()) process.kill(pid, "SIGCONT");
  await expect.poll(rows).toEqual(before);
  await editor.picture("restarted");
});
