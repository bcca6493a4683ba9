import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, utimesSync } from "node:fs";
import { inspect } from "./inspect";
import { call, gate, untilFile } from "./model";
import { archimedes, pi } from "./paths";
import { storeSession } from "./stored";
import { expect, test } from "./world";

const list = (page) => page.getByRole("navigation", { name: "Sessions" });
const row = (page, title) => list(page).getByRole("listitem").filter({ hasText: title });
const open = (page, title) => row(page, title).getByRole("button").first().click();
async function choose(page, title, action) {
  await page.getByRole("button", { name: `Actions for ${title}` }).click();
  await page.getByRole("option", { name: action, exact: true }).click();
}

test("sessions are searched, restored, renamed and deleted, and Pi goes on with one", async ({ world, page }) => {
  storeSession(world, ["Tidy the parser", "Done.", "and its grammar", "Done too."]);
  storeSession(world, ["Write <b>release</b> notes", "Written."]);
  await world.open();
  await expect(list(page).getByRole("listitem")).toHaveCount(2);
  await page.getByRole("searchbox").fill("GRAMMAR tidy");
  await expect(list(page).getByRole("listitem")).toHaveText([/^Tidy the parser/]);
  await page.getByRole("searchbox").clear();

  await choose(page, "Tidy the parser", "Rename");
  await page.getByRole("textbox", { name: "Session name" }).fill("Parser");
  await page.keyboard.press("Enter");
  await open(page, /^Parser/);
  await expect(world.transcript).toContainText("Done too.");
  await world.exchange("once more", "Done again.");

  await choose(page, "Write <b>release</b> notes", "Delete");
  await inspect(page, "delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(list(page).getByRole("listitem")).toHaveCount(1);
  expect(world.sessions()).toHaveLength(1);

  await choose(page, "Parser", "Close");
  await expect(row(page, "Parser").getByRole("img", { name: "Idle" })).toBeHidden();
  await once(spawn(pi, ["-c", "-p", "from Pi"], { cwd: world.project, env: world.env, stdio: "ignore" }), "exit");
  expect(world.model.said.slice(-3)).toEqual(["once more", "Done again.", "from Pi"]);
  await open(page, "Parser");
  await expect(world.transcript).toContainText("from Pi");
});

test("a deleted session takes its rewind copies along", async ({ world, page, context }) => {
  const copies = () => globSync(`archimedes/rewind/v*/${"?".repeat(32)}`, { cwd: world.agentDir });
  world.write("notes.txt", "old");
  world.model.play(call("edit", { path: "notes.txt", edits: [{ oldText: "old", newText: "new" }] }));
  await world.open();
  await world.exchange("Renew", "Renewed.");
  expect(copies()).toHaveLength(1);
  const second = await context.newPage();
  await world.open(new URL(page.url()).hash.slice(1), second);
  await expect(second.getByRole("log")).toContainText("Renewed.");

  await page.getByRole("button", { name: /^Actions for / }).click();
  await page.getByRole("option", { name: "Delete", exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect.poll(copies).toHaveLength(0);
  await expect(world.button("Start a new session", second)).toBeVisible();
  await expect(world.button("Open it again", second)).toBeHidden();
});

test("several sessions run at once, also without a page", async ({ world, page }) => {
  await world.open();
  const [first, second] = [gate(), gate()];
  world.model.play(
    { text: "On it.", ...call("write", { path: "made.txt", content: "made" }), until: first.promise },
    { text: "Half of it", until: second.promise },
    { text: "Written." },
  );
  await world.send("Write a file");
  await expect(world.transcript).toContainText("On it.");
  await list(page).getByRole("button", { name: "New session" }).click();
  await expect(world.transcript).toContainText("What shall we do");
  await world.send("Explain the build");
  await expect(list(page).getByRole("img", { name: "Running" })).toHaveCount(2);
  await world.composer.fill("an unsent thought");

  await page.setViewportSize({ width: 300, height: 700 });
  await page.getByRole("button", { name: "Sessions", exact: true }).click();
  await expect(row(page, "Write a file")).toBeVisible();
  await inspect(page, "sessions");

  const address = page.url();
  await page.goto("about:blank");
  first.resolve();
  await expect.poll(() => world.sessions().join()).toContain("Written.");
  expect(world.read("made.txt")).toBe("made");

  await page.goto(address);
  await expect(world.transcript).toContainText("Half of it");
  await expect(world.composer).toHaveValue("an unsent thought");
  await expect(row(page, "Write a file").getByRole("img", { name: "Unread" })).toBeVisible();
  await expect(row(page, "Explain the build").getByRole("img", { name: "Running" })).toBeVisible();
  second.resolve();
  await expect(row(page, "Explain the build").getByRole("img", { name: "Idle" })).toBeVisible();
});

test("a draft outlives Studio, and an old page says that it needs the new link", async ({ world, page }) => {
  await world.open();
  await world.composer.fill("A long thought");
  await expect(row(page, "A long thought")).toContainText("Draft");
  const { port } = new URL(world.link);
  await world.stop();
  await expect(page.getByText("The connection is lost")).toBeVisible();
  await world.composer.pressSequentially(", finished offline");

  await world.start("--port", port);
  await expect(page.getByText("Open its new link")).toBeVisible();
  await world.open();
  await open(page, "A long thought");
  await expect(world.composer).toHaveValue("A long thought, finished offline");
  world.complaints = world.complaints.filter((complaint) => !/WebSocket|ERR_CONNECTION_REFUSED/.test(complaint));
});

test("a session that another process has open continues in a copy", async ({ world, page }) => {
  const id = storeSession(world, ["Shared work", "Begun."]);
  const other = spawn(archimedes, ["--mode", "rpc", "--session", id], { cwd: world.project, env: world.env });
  other.stdin.write('{"type":"get_state"}\n');
  await once(other.stdout, "data");
  await world.open(`/chat/${id}`);
  await expect(page.getByRole("button", { name: "Continue in a copy" })).toBeVisible();
  await inspect(page, "in-use");
  await page.getByRole("button", { name: "Continue in a copy" }).click();
  await expect(world.transcript).toContainText("Begun.");
  expect(world.sessions()).toHaveLength(2);
  other.stdin.end();
  await once(other, "exit");
});

test("a new name is saved by a click elsewhere, and dropped by Escape", async ({ world, page }) => {
  storeSession(world, ["Old", "So."]);
  await world.open();
  const name = page.getByRole("textbox", { name: "Session name" });
  await choose(page, "Old", "Rename");
  await name.fill("Dropped");
  await name.press("Escape");
  await choose(page, "Old", "Rename");
  await name.fill("Kept");
  await list(page).click({ position: { x: 100, y: 500 } });
  await expect(row(page, "Kept")).toBeVisible();
  expect(world.sessions().join()).not.toContain("Dropped");
});

test("sessions are listed by day, with unread work and forks marked", async ({ world, page }) => {
  storeSession(world, ["Tidy the parser", "Done.", "and its grammar", "Done too."]);
  const yesterday = new Date();
  yesterday.setDate(yesterday.getDate() - 1);
  utimesSync(globSync(`${world.sessionDir}/*.jsonl`)[0]!, yesterday, yesterday);
  world.model.play(call("bash", { command: untilFile("go") }), { text: "Built." });
  await world.open();
  await world.send("Build it");
  await expect(row(page, "Build it").getByRole("img", { name: "Running" })).toBeVisible();
  await choose(page, "Tidy the parser", "Duplicate");
  await expect(row(page, "Copy of “Tidy the parser”")).toBeVisible();
  await expect(world.transcript).toContainText("Done too.");
  world.write("go", "");
  const unread = list(page).getByRole("img", { name: "Unread" });
  await expect(row(page, "Build it").getByRole("img", { name: "Unread" })).toBeVisible();
  await world.exchange("Try a table instead", "Tabled.");
  await expect(list(page).getByRole("heading")).toHaveText(["Today", "Yesterday"]);
  await expect(list(page).getByRole("listitem")).toHaveText([/^Tidy the parserTry a table/, /^Build it/, /^Tidy/]);
  await expect(unread).toHaveCount(1);
  await inspect(page, "sessions-by-day");

  await world.stop();
  await world.start();
  await world.open();
  await expect(unread).toHaveCount(1);
  await open(page, "Build it");
  await expect(unread).toHaveCount(0);
});
