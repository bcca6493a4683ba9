import { globSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "./inspect";
import { call, gate, untilFile } from "./model";
import { expect, picture, test } from "./world";

test("files and commands complete into chips, and arrows recall prompts", async ({ world, page }) => {
  world.write("src/cart.go", "");
  world.write("docs/my cart.md", "");
  await world.open();
  await world.composer.pressSequentially("Read @cart");
  await expect(page.getByRole("option")).toHaveCount(2);
  await inspect(page, "completions");
  await world.composer.pressSequentially(".m");
  await expect(page.getByRole("option")).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(world.composer).toHaveValue('Read @"docs/my cart.md" ');
  await expect(page.locator(".editor .chip")).toHaveText('@"docs/my cart.md"');
  await page.keyboard.press("Backspace");
  await expect(world.composer).toHaveValue("Read ");

  await world.composer.fill("/comp");
  await expect(page.getByRole("option").first()).toContainText("/compact");
  await page.keyboard.press("Tab");
  await expect(page.locator(".editor .chip")).toHaveText("/compact");
  expect(world.model.requests).toEqual([]);

  await world.exchange("one", "First.");
  await world.exchange("two\nlines", "Second.");
  await page.reload();
  for (const [key, text] of [
    ["ArrowUp", "two\nlines"],
    ["ArrowUp", "one"],
    ["ArrowDown", "two\nlines"],
    ["ArrowDown", ""],
  ]) {
    await world.composer.press(key);
    await expect(world.composer).toHaveValue(text);
  }
  await world.composer.fill("a draft");
  await world.composer.press("ArrowUp");
  await expect(world.composer).toHaveValue("a draft");
});

test("Ctrl+R searches the prompts of earlier sessions, and loses no draft", async ({ world, page }) => {
  await world.open();
  await world.exchange("Fix the lexer,\nthen its tests", "One.");
  await world.exchange("Write the docs", "Two.");
  await world.send("/new");
  await expect(world.transcript).not.toContainText("Two.");
  world.model.play({ text: "Half", until: gate().promise });
  await world.send("Fix the parser");
  await expect(world.transcript).toContainText("Half");
  await world.composer.fill("a draft");

  const found = page.getByRole("option");
  await page.keyboard.press("Control+r");
  await expect(found).toHaveText([/parser/, /docs/, /lexer/]);
  await page.keyboard.press("Escape");
  await expect(world.composer).toBeFocused();
  await expect(world.composer).toHaveValue("a draft");
  await page.keyboard.press("Control+r");
  await page.keyboard.type("fix");
  await expect(found).toHaveText([/parser/, /lexer/]);
  await page.keyboard.press("Control+r");
  await inspect(page, "prompt-search");
  await page.keyboard.press("Enter");
  await expect(world.composer).toHaveValue("Fix the lexer,\nthen its tests");
  await expect(found).toHaveCount(0);
  await page.keyboard.press("Control+z");
  await expect(world.composer).toHaveValue("a draft");
  await expect(world.button("Stop the agent")).toBeVisible();
});

test("a pasted image survives a reload and reaches the model", async ({ world, page }) => {
  await world.open();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await expect(world.composer).toBeFocused();
  await page.evaluate(
    async (bytes) => {
      await navigator.clipboard.write([
        new ClipboardItem({ "image/png": new Blob([new Uint8Array(bytes)], { type: "image/png" }) }),
      ]);
    },
    [...picture],
  );
  await page.keyboard.press("Control+V");
  await expect(page.getByRole("img", { name: "Image 1" })).toBeVisible();
  await page
    .locator("input[type=file]")
    .setInputFiles([world.write("b.png", picture), world.write("notes.txt", "text")]);
  await expect(page.locator(".toasts")).toContainText("notes.txt is no PNG", { ignoreCase: true });
  await world.composer.fill("What is this?");

  await page.reload();
  await expect(world.composer).toHaveValue("What is this?");
  await inspect(page, "images");
  await page.getByRole("button", { name: "Remove image 2" }).click();
  await page.getByRole("button", { name: "Send" }).click();
  await expect(world.transcript).toContainText("done");
  expect(world.model.heard).toMatchObject({ Text: "What is this?", Images: 1 });
  await world.transcript.getByRole("img", { name: "Image 1" }).click();
  await expect(page.getByRole("dialog").getByRole("img", { name: "Image 1" })).toHaveJSProperty("naturalWidth", 2);
});

test("Enter steers, Alt+Enter follows up, and the queue can be edited", async ({ world, page }) => {
  await world.open();
  const first = gate();
  world.model.play(
    { text: "Looking.", ...call("bash", { command: "true" }), until: first.promise },
    { text: "Steered." },
    { text: "Followed." },
  );
  await world.send("start");
  await expect(world.transcript).toContainText("Looking.");
  const queue = page.getByRole("list", { name: "Queued messages" }).getByRole("listitem");
  await world.send("afterwards", "Alt+Enter");
  await world.send("go left");
  await world.send("never mind");
  await expect(queue).toHaveText(["Steergo left", "Steernever mind", "Follow upafterwards"]);
  await page.reload();
  await inspect(page, "queue");

  await queue.nth(1).getByRole("button", { name: "Remove" }).click();
  await queue.first().getByRole("button", { name: "Edit" }).click();
  await expect(world.rewrite).toHaveValue("go left");
  await inspect(page, "queue-edit");
  await world.rewrite.fill("go right");
  await world.rewrite.press("Enter");
  await expect(queue).toHaveText(["Steergo right", "Follow upafterwards"]);
  first.resolve();
  await expect(world.transcript).toContainText("Followed.");
  expect(world.model.said.slice(-3)).toEqual(["go right", "Steered.", "afterwards"]);
});

test("Escape stops a run, and gives the queued messages back", async ({ world, page }) => {
  await world.open();
  world.model.play({ text: "Half an answer", until: gate().promise });
  await world.send("start");
  await expect(world.transcript).toContainText("Half an answer");
  await world.send("one");
  await world.send("two", "Alt+Enter");
  await expect(page.getByRole("list", { name: "Queued messages" })).toContainText("two");
  await page.keyboard.press("Escape");
  await expect(world.transcript).toContainText(/Half an answer.*Stopped/s);
  await expect(world.composer).toHaveValue("one\n\ntwo");
  expect(world.model.requests).toHaveLength(1);
});

test("Ctrl+Enter can be the key that sends", async ({ world }) => {
  world.preferences({ chatSendShortcut: "ctrlEnter" });
  await world.open();
  await world.composer.pressSequentially("one\ntwo");
  await world.composer.press("Control+Enter");
  await expect(world.transcript).toContainText("done");
  expect(world.model.said).toEqual(["one\ntwo"]);
});

test("Enter that confirms an input method's candidate sends nothing", async ({ world, page }) => {
  await world.open();
  const browser = await page.context().newCDPSession(page);
  const compose = async (text) => {
    await browser.send("Input.imeSetComposition", { text: "ni", selectionStart: 2, selectionEnd: 2 });
    await browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
    await browser.send("Input.insertText", { text });
  };
  await expect(world.composer).toBeFocused();
  await compose("你");
  await page.keyboard.type("!");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("ok");
  await page.keyboard.press("Enter");
  await expect(world.transcript).toContainText("done");
  expect(world.model.said).toEqual(["你!\nok"]);

  await page.getByRole("button", { name: /^Actions for/ }).click();
  await page.getByRole("option", { name: "Rename" }).click();
  await expect(page.getByRole("textbox", { name: "Session name" })).toBeFocused();
  await compose("你");
  await page.keyboard.type("2\n");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("你2");
});

test("two pages share a draft, and closing a session puts its queue there", async ({ world, page, context }) => {
  world.model.play({ text: "Half", until: gate().promise });
  await world.open();
  await world.send("go");
  await expect(world.transcript).toContainText("Half");
  const second = await context.newPage();
  // Its clock is ahead, as another machine's may be.
  await second.addInitScript(() => Object.defineProperty(performance, "timeOrigin", { value: Date.now() + 3600_000 }));
  await world.open(new URL(page.url()).hash.slice(1), second);
  const other = second.getByRole("textbox", { name: "Message", exact: true });
  await expect(other).toBeVisible();
  await world.composer.fill("queued");
  await expect(other).toHaveValue("queued");
  await world.composer.press("Enter");
  await expect(other).toHaveValue("");
  await other.fill("typed");
  await expect(world.composer).toHaveValue("typed");
  await second.close();

  await world.button("New session").first().click();
  await expect(world.composer).toHaveValue("");
  await world.button("Actions for go").click();
  await page.getByRole("option", { name: "Stop and close" }).click();
  await expect(page.getByRole("img", { name: /Running|Idle|Unread/ })).toBeHidden();
  await world.button(/^go/).click();
  await expect(world.composer).toHaveValue("queued\n\ntyped");
  await expect(world.button("Continue")).toBeVisible();
});

test("Escape stops from anywhere in the chat, and a template is found once it is written", async ({ world }) => {
  world.model.play({ text: "Half", until: gate().promise });
  await world.open();
  await world.send("/new go");
  await expect(world.composer).toHaveValue("go");
  await world.button("Send").click();
  await world.transcript.getByText("Half").click();
  await world.page.keyboard.press("Escape");
  await world.settled();
  await expect(world.composer).toBeFocused();

  // The search has a use for the key only while it has text.
  world.model.play({ text: "Again", until: gate().promise });
  await world.send("go on");
  await expect(world.transcript).toContainText("Again");
  const search = world.page.getByRole("searchbox");
  await search.fill("go");
  await search.press("Escape");
  await expect(search).toHaveValue("");
  await expect(search).toBeFocused();
  await search.press("Escape");
  await world.settled();

  world.write(`${world.agentDir}/prompts/late.md`, "Written by hand");
  await world.exchange("/late", "Read.");
  expect(world.model.heard?.Text).toBe("Written by hand");
});

test("nothing is taken back during a compaction, and stopping it gives back only the queue", async ({ world }) => {
  world.settings({ compaction: { keepRecentTokens: 1 } });
  await world.open();
  await world.exchange("one", "First answer.");
  await world.exchange("two", "Second answer.");
  world.model.playSide({ until: gate().promise });
  await world.send("/compact");
  await expect(world.button("Retry").last()).toBeDisabled();
  await world.send("meanwhile");
  await expect(world.page.getByRole("list", { name: "Queued messages" })).toBeVisible();
  await world.composer.press("Escape");
  await world.settled();
  await expect(world.composer).toHaveValue("meanwhile");
});

test("a mistyped command stays in the composer, and a path is sent", async ({ world, page }) => {
  await world.open();
  await world.send("/compcat now");
  await expect(page.getByText("There is no command /compcat. Did you mean /compact?")).toBeVisible();
  await expect(world.composer).toHaveValue("/compcat now");
  await inspect(page, "mistyped-command");

  await world.composer.fill("/pact");
  await expect(page.getByRole("option").first()).toContainText("/compact");
  await page.keyboard.press("Enter");
  await expect(page.getByText("There is no command /pact.")).toBeVisible();
  await expect(world.composer).toHaveValue("/pact");
  expect(world.model.requests).toEqual([]);
  await world.exchange("/usr/bin/x fails", "It is missing.");
});

test("a queued message and its image are in the draft after Studio is killed", async ({ world, page }) => {
  await world.open();
  world.model.play(call("bash", { command: `echo started$((1)); ${untilFile("go")}` }));
  await world.send("Start");
  await expect(world.transcript).toContainText("started1");
  await page.locator("input[type=file]").setInputFiles(world.write("shot.png", picture));
  await expect(page.getByRole("img", { name: "Image 1" })).toBeVisible();
  await world.send("and then this");
  const kept = () => globSync(join(world.agentDir, "archimedes/drafts/*.json")).map((path) => world.read(path));
  await expect.poll(() => kept().join()).toContain('"queued":["and then this"]');
  const route = new URL(page.url()).hash.slice(1);
  await page.goto("about:blank");
  world.server!.kill("SIGKILL");
  world.write("go", "");
  await world.stop();
  await world.open(route);
  await expect(world.composer).toHaveValue("and then this");
  world.model.play({ text: "Answered." });
  await world.composer.press("Enter");
  await expect(world.transcript).toContainText("Answered.");
  expect(world.model.heard).toMatchObject({ Text: "and then this", Images: 1 });
});

test("a draft keeps its model, no image vanishes unsaid, and Enter takes no guessed file", async ({ world, page }) => {
  const models = JSON.parse(world.read(join(world.agentDir, "models.json")));
  models.providers.scripted.models[1].input = ["text"];
  world.write(join(world.agentDir, "models.json"), models);
  world.write("scripts/params.txt", "");
  await world.open();
  const files = [world.write("bad.png", "no picture"), world.write("shot.png", picture)];
  await page.locator("input[type=file]").setInputFiles(files);
  await expect(page.locator(".toasts")).toContainText("bad.png is damaged");
  await world.button("Model: m").click();
  await page.getByRole("option", { name: "other" }).click();
  await expect(page.getByText("other takes only text")).toBeVisible();
  const route = new URL(page.url()).hash.slice(1);
  await page.goto("about:blank");
  await world.stop();
  await world.open(route);
  await expect(world.button("Model: other")).toBeVisible();

  await world.composer.fill("ask @sam");
  await expect(page.getByRole("option", { name: "params.txt" })).toHaveAttribute("aria-selected", "false");
  await inspect(page, "caveat");
  await world.composer.press("Enter");
  await expect(world.transcript).toContainText("An image is not sent to scripted/other: this model takes only text");
  await expect(world.transcript.locator(".bubble")).toHaveText("You: ask @sam");
});
