import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "./inspect";
import { call, untilFile } from "./model";
import { root } from "./paths";
import { expect, test } from "./world";

test("calls show their time, their reason and their changes, and a job its output", async ({ world, page }) => {
  world.write("long.txt", "line\n".repeat(90));
  world.write("lever.txt", "short\n");
  world.write("failure.txt", readFileSync(join(root, "internal/term/digest/testdata/go-test.txt"), "utf8"));
  execSync("git init -q && git add .", { cwd: world.project });
  world.model.play(
    call("read", { path: "long.txt", limit: 40 }),
    call("bash", { command: "cat failure.txt; exit 1" }),
    call("bash", { command: "sed -i s/short/long/ lever.txt" }),
    call("bash", { command: `seq 30; ${untilFile("go")}; echo listening; tail -f /dev/null`, background: true }),
    call("bash", { command: untilFile("go") }),
  );
  await world.open();
  await world.send("Work");
  await expect(page.locator(".card-clock")).toBeVisible();
  const cards = page.locator(".card");
  await expect(cards.nth(0)).toContainText("40 lines");
  await expect(cards.nth(1)).toContainText("Total() = 3, want 4");
  await expect(cards.nth(2).locator(".file-diffs")).toContainText(/lever.txt.*short.*long/s);
  await world.button("Output").click();
  await expect(page.locator(".job-output")).toContainText("30");
  await inspect(page, "commands");
  world.write("go", "");
  await expect(page.locator(".job-output")).toContainText("listening");

  await world.send("/diff");
  await expect(page.getByRole("dialog", { name: "Uncommitted changes" })).toContainText("lever.txt");
  await inspect(page, "uncommitted");
});

test("help, status and the history work across sessions, and a template keeps its name", async ({ world, page }) => {
  world.write(join(world.agentDir, "prompts/diff.md"), "My own diff");
  await world.open();
  await world.exchange("Lengthen the lever", "Longer.");
  await world.exchange("/diff", "Diffed.");
  await expect(page.locator(".row-prompt").last()).toContainText("My own diff");
  await world.send("/status");
  await expect(page.locator(".row-note")).toContainText("Permission: ask");
  await world.composer.fill("/");
  await expect(page.getByRole("option").first()).toContainText("/help");
  await world.send("/help");
  await expect(page.getByRole("dialog", { name: "Help" })).toContainText("/rewind");
  await inspect(page, "help");
  await page.keyboard.press("Escape");

  await world.send("/clear");
  await expect(page.locator(".row-prompt")).toHaveCount(0);
  await world.composer.press("ArrowUp");
  await expect(world.composer).toHaveValue("Lengthen the lever");
});
