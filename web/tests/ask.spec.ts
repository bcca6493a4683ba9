import { inspect } from "./inspect";
import { call, gate } from "./model";
import { expect, test } from "./world";

const storage = {
  id: "storage",
  question: "Where should sessions be kept?",
  description: "They are read **once** at start:\n\n- about 2,000 of them\n- up to `40 MB` each",
  recommended: 1,
  options: [
    { label: "SQLite", description: "One file, with an index" },
    { label: "JSON lines", description: "A file for each" },
  ],
};
const systems = { id: "systems", question: "Which systems?", multi: true, options: ["Linux", "macOS", "Windows"] };

test("several questions are answered across a reload, and reviewed", async ({ world, page }) => {
  world.model.play(call("ask", { questions: [storage, systems] }));
  await world.open();
  await world.send("Store the sessions");
  await world.button("Add a note to JSON lines").click();
  await page.keyboard.type("and compress old ones");
  await inspect(page, "ask");
  await page.keyboard.press("Enter");

  await world.form.getByRole("checkbox", { name: "Linux" }).click();
  await page.reload();
  await expect(world.form.getByRole("checkbox", { name: "Linux" })).toBeChecked();
  await world.form.getByRole("textbox", { name: "Other" }).fill("Plan 9");
  await inspect(page, "ask-several");
  await world.button("Next").click();
  await expect(world.form).toContainText("and compress old ones");
  await inspect(page, "ask-review");
  await world.button("Submit").click();

  await expect(world.transcript).toContainText("done");
  expect(world.model.heard?.Text).toContain("storage: JSON lines - and compress old ones");
  expect(world.model.heard?.Text).toContain("systems: Linux; in their own words: Plan 9");
  await expect(world.transcript.getByRole("definition").last()).toHaveText("Plan 9");
  await inspect(page, "ask-answered");
});

test("a question leaves the keys to a person who is writing", async ({ world, page }) => {
  const asked = gate();
  world.model.play({ ...call("ask", { questions: [storage] }), until: asked.promise });
  await world.open();
  await world.send("Store the sessions");
  await page.keyboard.type("in ");
  asked.resolve();
  await expect(world.form).toBeVisible();
  await page.keyboard.type("1 place");
  await expect(world.composer).toHaveValue("in 1 place");

  await world.form.press("Escape");
  await expect(world.transcript).toContainText("done");
  expect(world.model.heard?.Text).toContain("dismissed this without answering");
  await expect(world.composer).toBeFocused();
});

test("a number answers, in whichever page has the chat", async ({ world, page, context }) => {
  world.model.play(call("ask", { questions: [storage] }));
  await world.open();
  await world.send("Store the sessions");
  await expect(world.form).toBeFocused();
  const second = await context.newPage();
  await world.open(new URL(page.url()).hash.slice(1), second);
  await expect(second.getByText(storage.question).last()).toBeVisible();

  await world.form.press("1");
  await expect(second.locator(".form-card")).toBeHidden();
  await expect(second.getByRole("log")).toContainText("done");
  expect(world.model.heard?.Text).toContain("storage: SQLite");
});
