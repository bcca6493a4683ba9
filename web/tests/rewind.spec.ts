import { existsSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "./inspect";
import { call } from "./model";
import { expect, test, type World } from "./world";

const steps = Array.from({ length: 30 }, (_, i) => `\tstep(${i})\n`).join("");
const original = `package main\n\nfunc main() {\n${steps}}\n`;
const edit = (...numbers: number[]) => numbers.reduce((text, n) => text.replace(`step(${n})`, `leap(${n})`), original);

async function changeFiles(world: World) {
  world.write("cmd/main.go", original);
  world.write("README.md", "Old\n");
  const edits = [2, 15, 28].map((n) => ({ oldText: `step(${n})`, newText: `leap(${n})` }));
  world.model.play(
    call("edit", { path: "cmd/main.go", edits }),
    call("read", { path: "README.md" }),
    call("write", { path: "README.md", content: "New\n" }),
    call("write", { path: "docs/leaps.md", content: "# Leaps\n" }),
  );
  await world.open();
  await world.exchange("Leap", "Leapt.");
}

test("changed files are accepted and reverted, one or all", async ({ world, page }) => {
  await changeFiles(world);
  await world.button(/^3 files changed/).click();
  await inspect(page, "changed-files");
  await world.button("Accept README.md").click();
  await world.button("Revert docs/leaps.md").click();
  await expect(world.button(/^1 file changed/)).toBeVisible();
  expect(existsSync(join(world.project, "docs"))).toBe(false);

  world.write("cmd/main.go", edit(2, 15, 28) + "// mine\n");
  await world.button("Revert all").click();
  await expect(world.form).toContainText("Overwrite changes that were made since?");
  await inspect(page, "revert-conflict");
  await world.button(/^Overwrite/, world.form).click();
  await expect(world.button("Revert all")).toBeHidden();
  expect([world.read("cmd/main.go"), world.read("README.md")]).toEqual([original, "New\n"]);

  await world.send("/changes");
  await world.button("Undo the last revert").click();
  await expect.poll(() => world.read("cmd/main.go")).toContain("// mine");
});

test("single hunks are accepted and reverted", async ({ world, page }) => {
  await changeFiles(world);
  await world.button("Review").click();
  const panel = page.getByRole("dialog", { name: "Changes" });
  await panel.getByRole("option", { name: "main.go" }).click();
  await expect(panel).toContainText("leap(28)");
  await inspect(page, "changes");

  await world.button("Revert change 2").click();
  await expect(panel).not.toContainText("leap(15)");
  expect(world.read("cmd/main.go")).toBe(edit(2, 28));
  await world.button("Accept change 1").click();
  await expect(panel).not.toContainText("leap(2)");
  await page.reload();
  await world.button("Revert cmd/main.go", panel).click();
  await expect.poll(() => world.read("cmd/main.go")).toBe(edit(2));

  await world.button("Accept all", panel).click();
  await expect(panel).toContainText("No changes await review");
  expect(world.read("README.md")).toBe("New\n");
});

test("reverting a prompt takes the files back too", async ({ world, page }) => {
  await changeFiles(world);
  await world.button("Revert to here").press("Enter");
  await expect(world.form).toContainText("docs/leaps.md");
  await inspect(page, "rewind");
  await world.button(/^Message and code/, world.form).click();
  await expect(world.composer).toHaveValue("Leap");
  expect([world.read("cmd/main.go"), world.read("README.md")]).toEqual([original, "Old\n"]);
});

test("undo goes further back each time, and what is not on record is said", async ({ world, page }) => {
  world.write("a.txt", "a\n");
  world.write("b.txt", "b\n");
  world.model.play(
    call("bash", { command: "echo A >a.txt; echo B >b.txt; mkdir node_modules; touch node_modules/x" }),
    call("bash", { command: "# unwatched\necho C >c.txt" }),
  );
  await world.open();
  await world.send("Shout");
  await world.button("Allow once", world.form).click();
  await expect(world.transcript).toContainText("done");
  await world.settled();
  await world.button("Review").click();
  const panel = page.getByRole("dialog", { name: "Changes" });
  await expect(panel).toContainText("Not recorded: what commands changed in node_modules.");
  await expect(panel.getByRole("option", { name: "c.txt" })).toContainText("maybe yours");
  await inspect(page, "changes-unrecorded");
  const both = () => world.read("a.txt") + world.read("b.txt");
  for (const [button, want] of [
    ["Revert a.txt", "a\nB\n"],
    ["Revert b.txt", "a\nb\n"],
    ["Undo the last revert", "a\nB\n"],
    ["Undo the last revert", "A\nB\n"],
    ["Redo", "a\nB\n"],
    ["Redo", "a\nb\n"],
  ] as const) {
    await world.button(button, panel).click();
    await expect.poll(both).toBe(want);
  }
  await expect(world.button("Redo", panel)).toBeDisabled();
  await world.button("Accept c.txt", panel).click();
  await expect(panel).toContainText("No changes were recorded");
  await inspect(page, "changes-none-recorded");
});

test("/rewind lists the prompts with their files in one form, and /undo takes the last back", async ({
  world,
  page,
}) => {
  await changeFiles(world);
  await world.exchange("Why?", "For joy.");
  await world.send("/undo");
  await expect(world.composer).toHaveValue("Why?");
  await expect(page.getByText("For joy.")).toBeHidden();

  await world.send("/rewind");
  await expect(world.form).toContainText("README.md, cmd/main.go, docs/leaps.md");
  await inspect(page, "rewind-prompts");
  await world.button(/^Leap/, world.form).click();
  await world.button(/^Conversation and code/, world.form).click();
  await expect(world.composer).toHaveValue("Leap");
  await expect(page.getByText("Leapt.")).toBeHidden();
  expect([world.read("cmd/main.go"), world.read("README.md")]).toEqual([original, "Old\n"]);
});
