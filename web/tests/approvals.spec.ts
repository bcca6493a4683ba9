import { chmodSync, existsSync, globSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "./inspect";
import { call } from "./model";
import { root } from "./paths";
import { expect, test } from "./world";

test("a dangerous command is refused, allowed for the session, and forgotten", async ({ world, page }) => {
  const built = world.write("build/out", "");
  const remove = call("bash", { command: "echo '<b>cleaning</b>'; rm -rf build" });
  world.model.play(remove, remove);
  await world.open();
  await world.send("Clean up");
  await expect(world.form.locator("mark")).toHaveText("rm -rf build");
  await expect(world.form).toContainText("<b>cleaning</b>");
  await inspect(page, "approval");
  await expect(world.transcript).toContainText(/Waiting for you · (?![01]s)/);
  await expect(page.locator(".card-clock")).toBeHidden();
  await world.composer.fill("a long draft\n".repeat(9));
  await page.setViewportSize({ width: 900, height: 420 });
  await expect(world.button("Refuse")).toBeInViewport({ ratio: 1 });
  await expect(world.form.locator("mark")).toBeInViewport({ ratio: 1 });
  await world.form.getByRole("textbox", { name: "Refuse" }).fill("Look first");
  await page.keyboard.press("Enter");
  await expect.poll(() => world.model.heard?.Text).toContain("Look first");
  expect(existsSync(built)).toBe(true);

  await world.button("Allow for this session", world.form).click();
  await expect(world.transcript).toContainText("done");
  expect(existsSync(built)).toBe(false);
  world.model.play(remove);
  await world.exchange("Again", "Unasked.");

  await world.button("Permissions: Ask").click();
  await inspect(page, "permissions");
  await page.getByRole("option", { name: "Forget what is allowed" }).click();
  world.model.play(remove);
  await world.send("Once more");
  await expect(world.form).toContainText("rm -rf build");
  await world.button("Stop the agent").click();
  await expect(world.form).toBeHidden();

  await world.button("Permissions: Ask").click();
  await page.getByRole("option", { name: "Full access" }).click();
  await expect(world.button("Permissions: Full access")).toBeVisible();
  world.model.play(remove);
  await world.exchange("Freely", "Removed.");
});

test("in plan mode the agent writes only once its plan is approved", async ({ world, page }) => {
  const write = call("write", { path: "notes.md", content: "Notes\n" });
  world.model.play(write, call("offer_plan", { plan: "## Steps\n\n1. Write `notes.md`\n2. Stop" }), write);
  await world.open();
  await world.button("Permissions: Ask").click();
  await page.getByRole("option", { name: "Only read" }).click();
  await expect(world.button("Permissions: Plan")).toBeVisible();
  await world.send("Take notes");
  await expect(world.form.getByRole("heading", { name: "Steps" })).toBeVisible();
  expect(existsSync(join(world.project, "notes.md"))).toBe(false);
  await inspect(page, "plan");
  await world.button(/^Approve/, world.form).click();
  await expect(world.transcript).toContainText("done");
  expect(world.read("notes.md")).toBe("Notes\n");
  await expect(world.button("Permissions: Ask")).toBeVisible();
});

test("a plan is edited, and started in a fresh context", async ({ world, page }) => {
  const write = call("write", { path: "notes.md", content: "Notes\n" });
  world.model.play(call("offer_plan", { plan: "Write nothing" }), { text: "OK" }, write);
  await world.open();
  await world.button("Permissions: Ask").click();
  await page.getByRole("option", { name: "Only read" }).click();
  await expect(world.button("Permissions: Plan")).toBeVisible();
  await world.send("Think about notes");
  await world.button(/^Edit the plan/, world.form).click();
  await world.form.getByRole("textbox", { name: "Edit the plan" }).fill("1. Write the notes\n2. Stop");
  await inspect(page, "plan-edit");
  await world.button("Submit", world.form).click();
  await expect(world.form.getByRole("listitem").first()).toHaveText("Write the notes");
  await inspect(page, "plan-edited");
  await world.button(/^Start fresh/, world.form).click();
  await expect(world.transcript).toContainText("done");
  await expect(world.transcript).toContainText("Carry out this plan");
  await expect(world.transcript).not.toContainText("Think about notes");
  expect(world.read("notes.md")).toBe("Notes\n");
});

test("an edit shows its diff, and the rule that it leaves is explained and removed", async ({ world, page }) => {
  const rules = world.write(join(world.agentDir, "archimedes/permissions.json"), '{"deny": ["git push *"]}');
  world.write("a.txt", "zero\none\n");
  const edit = (oldText: string, newText: string) => call("edit", { path: "a.txt", edits: [{ oldText, newText }] });
  world.model.play(edit("one", "<b>two</b>"), edit("two", "three"), call("bash", { command: "git push" }));
  await world.open();
  await world.button("Permissions: Ask").click();
  await page.getByRole("option", { name: "Also ask before each edit" }).click();
  await expect(world.button("Permissions: Edits")).toBeVisible();
  await world.send("Count");
  await expect(world.form.locator("del")).toHaveText("-2 one");
  await expect(world.form.locator("ins")).toHaveText("+2 <b>two</b>");
  await inspect(page, "edit-diff");
  await world.button("Always allow", world.form).click();
  await expect(world.transcript).toContainText("done");
  expect(world.read("a.txt")).toContain("three");

  await world.button("Permissions: Edits").click();
  await page.getByRole("option", { name: "Rules and recent calls" }).click();
  const calls = page.getByRole("list", { name: "Recent calls" });
  await expect(calls).toContainText("Denied by the rule “git push *” (saved for all projects).");
  await expect(calls).toContainText("Allowed by the rule “> a.txt” (saved for this project).");
  await inspect(page, "rules");
  const confirmation = page.getByRole("dialog", { name: "Remove this rule?" });
  await world.button("Remove git push *").press("Enter");
  await expect(confirmation).toContainText("Calls that match “git push *” will no longer be refused by it.");
  await inspect(page, "rule-removal");
  await page.keyboard.press("Enter");
  await expect(confirmation).toBeHidden();
  await expect(world.button("Remove git push *")).toBeFocused();
  await world.button("Remove > a.txt").click();
  await world.button(/^Remove$/, confirmation).click();
  await expect(page.getByRole("list", { name: "Rules" }).getByRole("listitem")).toHaveCount(1);
  expect(world.read(rules)).not.toContain("a.txt");
  expect(world.read(rules)).toContain("git push *");
  await world.button("Remove git push *").press("Enter");
  await world.button(/^Remove$/, confirmation).press("Enter");
  await expect(page.getByText("No rule has been saved yet.")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Rules", exact: true })).toBeFocused();
  await inspect(page, "no-rules");
});

test("a password goes to the real sudo, and nowhere else", async ({ world, page }) => {
  const password = "lever-and-pulley";
  const account = world.write("../account", `tester:${password}\n`);
  chmodSync(world.home, 0o755);
  world.env.TMPDIR = join(world.home, "tmp");
  mkdirSync(world.env.TMPDIR);
  const asTester = ["unshare", "--mount", "sh", join(root, "e2e/testdata/as-tester.sh")];
  world.wrapper = ["sh", "-c", 'exec 3<"$0"; rm "$0"; exec "$@"', account, ...asTester, "tester ALL=(ALL) ALL"];
  const received: string[] = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => received.push(String(payload))));

  world.model.play(call("sudo_exec", { command: "id -un", reason: "To see who it runs as" }));
  await world.open();
  await world.send("Who is root?");
  await expect(world.form).toContainText("To see who it runs as");
  await inspect(page, "sudo-confirm");
  await world.button("Yes", world.form).click();
  const field = page.locator("input[type=password]");
  await expect(field).toBeFocused();
  await page.keyboard.type(password);
  await inspect(page, "sudo-password");
  const stored = await page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }]));
  await field.press("Enter");
  await expect(world.transcript).toContainText("done");
  expect(world.model.heard?.Text).toBe("root");

  await world.stop();
  const files = globSync(join(world.agentDir, "**")).filter((path) => statSync(path).isFile());
  const everything = [stored, ...received, JSON.stringify(world.model.requests), ...files.map((f) => world.read(f))];
  expect(everything.join()).toContain("Who is root?");
  expect(everything.join()).not.toContain(password);
});
