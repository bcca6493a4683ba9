import { globSync } from "node:fs";
import { call, gate } from "../../web/tests/model";
import { expect, test } from "./editor";

const source = "export function area(r: number): number {\n  return 3 * r * r;\n}\nexport const old: string = 1;\n";
const edit = (oldText: string, newText: string) =>
  call("edit", { path: "src/circle.ts", edits: [{ oldText, newText }] });

test("a panel's edits meet the editor: errors, unsaved text, diffs, links @smoke", async ({ editor, world, page }) => {
  world.write("src/circle.ts", source);
  world.write("notes.txt", "First\n");
  await editor.open({ "archimedes.ui": "webview", "archimedes.errorsAfterEditWait": 30 }); // the report ends the wait
  await editor.edit("notes.txt");
  await page.keyboard.type("Mine ");
  await editor.edit("src/circle.ts");
  await page.locator(".squiggly-error").waitFor({ timeout: 90_000 });
  await editor.run("Archimedes: Open");
  const chat = await editor.chat();

  world.model.play(
    call("write", { path: "notes.txt", content: "Theirs\n" }),
    call("write", { path: "new.txt", content: "New\n" }),
    edit("3 * r * r", "PI * r * r"),
  );
  world.model.play({ text: "See src/circle.ts:2:10, not `absent.ts:3` or [this](command:workbench.action.quit)." });
  await world.send("Use pi");
  await expect(world.transcript).toContainText("or this.");
  await world.settled();
  expect(world.model.said).toContainEqual(expect.stringContaining("you have not seen its content"));
  expect(world.read("notes.txt")).toBe("Mine First\n");
  expect(world.model.heard!.Text).toContain("src/circle.ts:2: Cannot find name 'PI'.");
  expect(world.model.heard!.Text).not.toContain("not assignable");
  await expect(editor.tab("Use pi")).toBeVisible();

  await expect(chat.getByRole("link")).toHaveText(["src/circle.ts:2", "src/circle.ts:2:10"]);
  await chat.getByRole("link").last().click();
  await expect(page.locator(".statusbar")).toContainText("Ln 2, Col 10");

  await world.button(/^2 files changed/).click();
  await world.button(/^Modified circle\.ts/).click();
  await expect(page.locator(".monaco-diff-editor")).toContainText(/return\s3\s\*\sr/);
  await editor.picture("panel");
  await world.button("Accept new.txt").click();
  await world.button("Revert src/circle.ts").click();
  await expect(world.button("Revert all")).toBeHidden();
  expect([world.read("src/circle.ts"), world.read("new.txt")]).toEqual([source, "New\n"]);

  await editor.edit("notes.txt");
  await editor.run("Archimedes: Add File to Archimedes");
  await expect(world.composer).toHaveValue("@notes.txt ");
  await editor.run("Archimedes: Add Selection to Archimedes");
  await expect(world.composer).toHaveValue("@notes.txt notes.txt:1\n```plaintext\nMine First\n```\n");
  await expect(world.composer).toBeFocused();
});

test("a panel outlasts a reload and a crash, and draws as in a browser", async ({ editor, world, page }) => {
  await editor.open({ "archimedes.ui": "webview", "archimedes.rpcTrace": true });
  await editor.run("Archimedes: Open");
  let chat = await editor.chat();
  await world.exchange("Draw", "One\u2028line");
  world.model.play({ text: "$x^2$\n\n```go\nfunc main() {}\n```\n\n```mermaid\ngraph LR\nLever --> World\n```" });
  await world.send("More");
  for (const drawn of [".katex", ".syntax-keyword", ".diagram img"])
    await expect(chat.locator(drawn).first()).toBeVisible();
  await editor.picture("markdown");
  await world.composer.fill("A draft");

  await editor.reload();
  chat = await editor.chat();
  await expect(world.transcript).toContainText("One\u2028line");
  await expect(world.composer).toHaveValue("A draft");

  await expect.poll(() => editor.processes()).toHaveLength(1);
  process.kill(editor.processes()[0].pid, "SIGKILL");
  await expect(editor.notice("Archimedes has stopped (SIGKILL)")).toBeVisible();
  await editor.picture("crash");
  await world.button("Restart").click();
  await expect(chat.getByRole("alert")).toBeHidden();
  await world.exchange("Again", "Resumed.");
  expect(world.model.said[0]).toBe("Draw");

  world.model.play(
    call("ask", { questions: [{ question: "Which?", options: [{ label: "Lever" }, { label: "Screw" }] }] }),
  );
  await world.send("Ask me");
  await world.form.getByText("Screw").click();
  await expect.poll(() => world.model.heard!.Text).toContain("Screw");
  const trace = () =>
    globSync(`${world.home}/code/logs/**/*Archimedes Chat RPC.log`)
      .map((log) => world.read(log))
      .join("");
  await expect.poll(trace).toContain("chats.answer …");
  expect(trace()).toContain('"message":"Ask me"');

  await page.close();
  await expect.poll(() => editor.processes()).toEqual([]);
});

test("after a reload, Open finds a chat whose tab is hidden, and another opens in a new window", async ({
  editor,
  world,
  page,
}) => {
  world.write("notes.txt", "First\n");
  await editor.open({ "archimedes.ui": "webview" });
  await editor.run("Archimedes: Open");
  await editor.chat();
  await world.exchange("Weigh the crown", "Eureka.");
  await expect(editor.tab("Weigh the crown")).toBeVisible();
  await page.keyboard.press("Control+r");
  await expect(world.view.getByRole("option")).toHaveText(["Weigh the crown"]);
  await page.keyboard.press("Enter");
  await expect(world.composer).toHaveValue("Weigh the crown");
  await expect(page.locator(".quick-input-widget")).toBeHidden();
  await editor.edit("notes.txt");
  await editor.reload();
  await expect(editor.text("notes.txt")).toContainText("First");
  await editor.run("Archimedes: Open");
  await editor.chat();
  await expect(world.transcript).toContainText("Eureka.");
  await expect(editor.tab(/./)).toHaveCount(2);

  const opened = page.context().waitForEvent("page");
  await editor.run("Archimedes: Open in New Window");
  const home = editor.page;
  editor.page = await opened;
  await editor.chat();
  await world.exchange("Move the world", "Give me a lever.");
  await expect(editor.tab("Move the world")).toBeVisible();
  editor.page = home;
  await expect(editor.tab(/./)).toHaveCount(2);
  expect(world.sessions()).toHaveLength(2);
});

test("the side bar's chat works on while it is hidden", async ({ editor, world }) => {
  await editor.open({ "archimedes.ui": "sidebar" });
  await editor.activity("Archimedes Chat");
  const starter = await editor.view(".starter");
  await editor.picture("starter");
  expect(editor.processes()).toEqual([]);
  await world.button("Start a chat", starter).click();
  await editor.chat();

  const hidden = gate();
  world.model.play({
    text: "Thinking it over.",
    ...call("bash", { command: "rm -rf ../scratch" }),
    until: hidden.promise,
  });
  await world.send("Tidy up");
  await expect(world.transcript).toContainText("Thinking it over.");
  await world.composer.fill("And then");
  await editor.activity("Archimedes");
  hidden.resolve();
  const sessions = await editor.view(".sessions");
  await expect(sessions.getByRole("img", { name: "Waiting for you" })).toBeVisible();
  await sessions
    .getByRole("button", { name: /Tidy up/ })
    .first()
    .click();
  await editor.chat();
  await expect(world.form).toContainText("rm -rf ../scratch");
  await editor.picture("sidebar");
  await world.button("Refuse", world.form).click();
  await expect(world.transcript).toContainText("done");
  await expect(world.composer).toHaveValue("And then");

  await editor.reload();
  await editor.chat();
  await expect(world.transcript).toContainText("Thinking it over.");
});

test("each folder of a workspace has its sessions, and Open Here its own", async ({ editor, world, page }) => {
  world.write("lib/a.txt", "");
  world.write("../other/b.txt", "");
  const workspace = world.write("../both.code-workspace", { folders: [{ path: "project" }, { path: "other" }] });
  await editor.open({ "archimedes.ui": "webview" }, { workspace });
  await page.getByRole("treeitem", { name: "lib" }).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Open Archimedes Here" }).hover();
  await page.keyboard.press("Enter");
  await editor.chat();
  world.model.play(call("bash", { command: "pwd" }));
  await world.exchange("Where?", "Here.");
  expect(world.model.heard!.Text).toContain("project/lib");

  await editor.activity("Archimedes");
  let sessions = await editor.view(".sessions select");
  await expect(sessions.getByRole("option")).toHaveText(["project", "other", "lib"]);
  await sessions.getByLabel("Folder").selectOption({ label: "lib" });
  sessions = await editor.view(".session");
  await sessions.getByRole("listitem").hover();
  await world.button("Actions for Where?", sessions).click();
  await sessions.getByText("Delete").click();
  await world.button("Delete", sessions.getByRole("dialog", { name: "Delete this session?" })).click();
  await expect(editor.tab("Where?")).toBeHidden();
  await expect(sessions.getByText("No sessions yet")).toBeVisible();
});
