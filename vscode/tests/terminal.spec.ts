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
  await editor.open();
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
  await editor.reload();
  await expect(editor.terminal).toContainText("Eureka.");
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
