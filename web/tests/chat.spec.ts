import { join } from "node:path";
import { inspect } from "./inspect";
import { call, gate, untilFile } from "./model";
import { expect, picture, piOf, test } from "./world";

const cart =
  "package cart\n\nfunc Total(prices []int) int {\n\ttotal := 1\n\tfor _, p := range prices {\n\t\ttotal += p\n\t}\n\treturn total\n}\n";

test("a run shows thinking, calls, a diff and what it cost", async ({ world, page }) => {
  world.write("src/cart.go", cart);
  await world.open();
  await expect(world.composer).toBeFocused();
  await inspect(page, "welcome");

  const [edited, end] = [gate(), gate()];
  const edit = call("edit", { path: "src/cart.go", edits: [{ oldText: "total := 1", newText: "total := 0" }] });
  world.model.play(
    { thinking: "The sum may start too high.", text: "I'll read the cart.", ...call("read", { path: "src/cart.go" }) },
    { ...edit, until: edited.promise },
    call("read", { path: "missing.go" }),
    call("bash", { command: "seq 3 9" }),
    { text: "The sum started at **1**.", usage: { input: 20_000, output: 2000 }, until: end.promise },
  );
  await world.send("Why is the total in @src/cart.go off by one?");
  await expect(page.locator(".card", { hasText: "Edit" })).toContainText("src/cart.go");
  expect(world.read("src/cart.go")).toBe(cart);
  edited.resolve();
  await expect(world.transcript.getByRole("strong")).toHaveText("1");
  await expect(world.transcript).toContainText("Working");
  await expect(page).toHaveTitle(/^● Why is the total/);
  end.resolve();
  await world.settled();

  expect(world.read("src/cart.go")).toContain("total := 0");
  await expect(world.transcript.locator(".bubble .chip")).toHaveText("@src/cart.go");
  await expect(page.locator(".card", { hasText: "Edit" })).toContainText(/total := 1.*total := 0/s);
  await expect(page.getByRole("button", { name: "Failed Read missing.go" })).toBeVisible();
  await expect(page.locator(".card", { hasText: "seq 3 9" }).locator("pre")).toHaveText("6\n7\n8\n9");
  await inspect(page, "chat");

  await expect(world.transcript).not.toContainText("start too high");
  await page.getByRole("button", { name: "Thought" }).click();
  await expect(world.transcript).toContainText("The sum may start too high.");
  await page.getByRole("button", { name: "Read src/cart.go" }).click();
  await expect(page.locator(".card", { hasText: "Read" }).first()).toContainText("package cart");

  await expect(page.getByRole("button", { name: "Context and cost" })).toContainText(/17% · \$0\.1\d/);
  await page.getByRole("button", { name: "Context and cost" }).click();
  const info = page.getByRole("dialog", { name: "Context and cost" });
  await expect(info).toContainText("Tool calls4");
  await page.reload();
  await expect(info).toContainText("of 128K tokens");
  await inspect(page, "context");
});

test("a failed request is retried, then offers a way on", async ({ world, page }) => {
  await world.open();
  world.model.play(
    { status: 500, body: "overloaded" },
    { status: 400, body: "<b>no such thing</b>" },
    { text: "Here." },
  );
  await world.send("go");
  await expect(world.transcript.getByRole("alert")).toContainText("<b>no such thing</b>");
  await world.settled();
  await inspect(page, "failure");
  await world.transcript.getByRole("button", { name: "Retry" }).click();
  await expect(world.transcript).toContainText("Here.");
  await expect(world.transcript.getByRole("alert")).toBeHidden();
  expect(world.model.said).toEqual(["go"]);
});

test("retry, revert and fork go back to a prompt", async ({ world, page }) => {
  await world.open();
  await world.exchange("one", "First answer.");
  await world.exchange("two", "Second answer.");
  const original = page.url();

  world.model.play({ text: "Better answer." });
  await page.getByRole("button", { name: "Retry" }).last().click();
  await expect(world.transcript).toContainText("Better answer.");
  await world.settled();
  await expect(world.transcript).not.toContainText("Second answer.");
  expect(world.model.said).toEqual(["one", "First answer.", "two"]);

  await world.composer.fill("half a thought");
  await page.getByRole("button", { name: "Revert to here" }).last().click();
  await expect(world.composer).toHaveValue("two\n\nhalf a thought");
  await expect(world.transcript).not.toContainText("Better answer.");
  await page.goto("about:blank");
  await world.stop();
  await world.open(new URL(original).hash.slice(1));
  await expect(world.button("Return to it")).toHaveCount(2); // the retry's, and the revert's
  await expect(world.transcript).not.toContainText("Better answer.");
  await inspect(page, "branches");
  await world.button("Return to it").last().click();
  await expect(world.transcript).toContainText("Better answer.");

  await page.getByRole("button", { name: "Fork from here" }).last().click();
  await expect(world.composer).toHaveValue("two");
  await expect(world.transcript).toContainText("First answer.");
  await expect(world.button("Return to it")).toHaveCount(0); // the other versions stay in the original
  expect(page.url()).not.toContain(new URL(original).hash);
  await world.exchange("three", "Forked answer.");
  expect(world.model.said).toEqual(["one", "First answer.", "three"]);
  await page.goBack();
  await expect(world.transcript).toContainText("Better answer.");
  await expect(world.transcript).not.toContainText("Forked answer.");
});

test("the built-in commands", async ({ world, page }) => {
  world.settings({ compaction: { keepRecentTokens: 1 } });
  await world.open();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const toasts = page.locator(".toasts");
  await world.exchange("one", "First answer.");
  await world.exchange("two", "Second answer.");

  await world.send("/name Parser work");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Parser work");
  await world.send("/copy");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("Second answer.");
  await world.send("/export out.html");
  await expect(toasts).toContainText("Saved as");
  expect(world.read("out.html")).toContain("First answer.");

  await world.send("/autocompact sometimes");
  await expect(toasts).toContainText("takes on, off or toggle");
  await expect(world.composer).toHaveValue("/autocompact sometimes");
  await world.send("/autocompact OFF");
  await expect(toasts).toContainText("Automatic compaction is off");
  await world.send("/session");
  await expect(page.getByRole("switch", { name: "Compact automatically" })).not.toBeChecked();
  await page.keyboard.press("Escape");

  world.model.respond = () => ({ text: "They counted to two." });
  await world.send("/compact keep the numbers");
  await page.getByRole("button", { name: /^Compacted from/ }).click();
  await expect(world.transcript).toContainText("They counted to two.");
  expect(JSON.stringify(world.model.sideRequests)).toContain("keep the numbers");

  await world.send("!echo from the shell; exit 3");
  await expect(page.locator(".row-shell")).toContainText(/exit code 3.*from the shell/s);

  await world.send("/changelog");
  await expect(page.getByRole("dialog", { name: "Changelog" })).toContainText("Studio");
  await inspect(page, "changelog");
  await page.keyboard.press("Escape");

  world.write(join(world.agentDir, "prompts/greet.md"), "Greet $1 warmly.");
  await world.send("/reload");
  await expect(toasts).toContainText("Reloaded");
  await world.send("/clear");
  await expect(world.transcript).toContainText("What shall we do in project?");
  await world.exchange("/greet them", "Hello.");
  expect(world.model.said).toEqual(["Greet them warmly."]);
});

test("the pickers choose a model and a level of thinking, by keyboard alone", async ({ world, page }) => {
  await world.open();
  await expect(world.composer).toBeFocused();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("option", { name: "other" })).toBeVisible();
  await inspect(page, "models");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Model: other" })).toBeFocused();

  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("option", { name: "Medium" })).toHaveAttribute("aria-selected", "true");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Thinking: High" })).toBeFocused();

  await world.exchange("go", "Gone.");
  expect(world.model.requests[0].Model).toBe("other");
  expect(world.sessions()[0]).toContain('"thinkingLevel":"high"');
});

test("the font size, the background and the language follow the preferences", async ({ world, page }) => {
  const chatBackgroundImage = world.write("back.png", picture);
  world.preferences({ chatFontSize: 17, chatBackgroundImage, chatBackgroundOpacity: 0.4, language: "zh-cn" });
  await world.open();
  world.model.play(call("bash", { command: "echo 你好" }), { text: "命令已经运行。" });
  await page.getByRole("textbox", { name: "消息" }).fill("运行一个命令");
  await page.keyboard.press("Enter");
  await expect(page.getByText("命令已经运行。")).toHaveCSS("font-size", "17px");
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-cn");
  await expect(page.locator(".backdrop")).toHaveCSS("opacity", "0.4");
  await expect(page.locator(".backdrop")).toHaveJSProperty("naturalWidth", 2);
  await inspect(page, "chinese");
});

test("a project's own files load once it is trusted", async ({ world, page }) => {
  world.write(".pi/APPEND_SYSTEM.md", "Answer in verse.");
  await world.open();
  await world.exchange("one", "Prose.");
  expect(world.model.requests[0].System).not.toContain("Answer in verse.");
  await inspect(page, "trust");
  await page.getByRole("button", { name: "Trust", exact: true }).click();
  await expect(page.getByText("loaded only if you trust it")).toBeHidden();
  await world.exchange("two", "Verse.");
  expect(world.model.requests[1].System).toContain("Answer in verse.");
  expect(JSON.parse(world.read(join(world.agentDir, "trust.json")))).toEqual({ [world.project]: true });
});

test("without a model, a message stays in the composer", async ({ world, page }) => {
  world.write(join(world.agentDir, "models.json"), { providers: {} });
  world.write(join(world.agentDir, "settings.json"), {});
  await world.open();
  await inspect(page, "no-model");
  await world.send("hello");
  await expect(page.locator(".toasts").getByRole("alert")).toBeVisible();
  await expect(world.composer).toHaveValue("hello");
  await page.getByRole("button", { name: "Set up a model" }).click();
  await expect(page).toHaveURL(/#\/settings\/models$/);
});

test("a stop gives back what was typed, and /compact lets a run and its follow-ups go on", async ({ world, page }) => {
  world.settings({ compaction: { keepRecentTokens: 1 } });
  world.write(join(world.agentDir, "skills/tidy/SKILL.md"), "---\nname: tidy\ndescription: Tidies\n---\nTidy up.");
  const queue = page.locator(".queue li");
  await world.open();
  world.model.play(call("bash", { command: `echo begun$((1)); ${untilFile("never")}` }));
  await world.send("start");
  await expect(world.transcript).toContainText("begun1");
  await world.send("later", "Alt+Enter");
  await world.send("/skill:tidy the cart");
  await expect(queue).toHaveText(["Steer/skill:tidy the cart", "Follow uplater"]);
  await world.composer.blur();
  await page.keyboard.press("Escape");
  await expect(world.composer).toHaveValue("/skill:tidy the cart\n\nlater");
  await world.settled();
  await expect(world.transcript.locator(".bubble")).toHaveCount(1);

  const end = gate();
  world.model.play({ text: "Going on.", until: end.promise }, { text: "Followed." });
  await world.send("again");
  await expect(world.transcript).toContainText("Going on.");
  await world.send("afterwards", "Alt+Enter");
  await queue.getByRole("button", { name: "Edit" }).click();
  await world.rewrite.fill("at the end");
  await world.rewrite.press("Enter");
  await expect(queue).toHaveText(["Follow upat the end"]);
  await world.send("/compact now");
  await expect(page.locator(".toasts")).toContainText("after this step");
  end.resolve();
  await expect(world.transcript).toContainText("Followed.");
  await expect(world.transcript).toContainText("Compacted from");
  await expect(world.transcript.getByText("Stopped", { exact: true })).toHaveCount(1);
  await expect(page.getByRole("button", { name: "Context and cost" })).toContainText(/\d%/);
});

test("a transcript with retries, a stop and a kill reads the same after a restart", async ({ world, page, onPi }) => {
  const restart = async () => {
    const route = new URL(page.url()).hash.slice(1);
    await page.goto("about:blank");
    if (onPi) process.kill(piOf(world.server!.pid!), "SIGKILL");
    world.server!.kill("SIGKILL");
    await world.stop();
    await world.open(route);
  };
  const rows = world.transcript.locator(".row:not(.activity)");
  await world.open();
  world.model.play({ status: 500, body: "overloaded" });
  await world.exchange("one", "First answer.");
  world.model.play({ text: "Half", until: gate().promise });
  await world.send("two");
  await expect(world.transcript).toContainText("Half");
  world.settings({ retry: { baseDelayMs: 60_000 } });
  await restart();
  await expect(rows.last()).toContainText("The reply was interrupted");

  world.model.play({ status: 500, body: "overloaded" });
  await world.send("three");
  await expect(world.transcript).toContainText("Retry 1 of");
  await world.button("Stop the agent").click();
  await expect(rows.last()).toContainText("Stopped");
  await inspect(page, "endings");
  const live = await rows.allTextContents();
  await restart();
  await expect(rows).toHaveText(live);
});

test("reads fold, a write shows what it removed, and a message is edited in place", async ({ world, page }) => {
  world.write("a.txt", "kept\ngone\n");
  world.write("src/b.txt", "b\n");
  await world.open();
  const reads = [call("read", { path: "a.txt" }), call("read", { path: "src/b.txt" })];
  world.model.play(
    { calls: reads.flatMap(({ calls }) => calls!) },
    call("write", { path: "a.txt", content: "kept\nnew\n" }),
  );
  await world.exchange("one", "First answer.");
  await expect(page.locator(".card", { hasText: "Write" })).toContainText(/kept.*gone.*new/s);
  await expect(page.locator(".row-origin")).toHaveText(/^m · \d+:\d\d/);
  await expect(world.button(/^Read src/)).toBeHidden();
  await world.button("Read 2 files a.txt, b.txt").click();
  await expect(world.button(/^Read src/)).toBeVisible();
  await world.send("!!echo secret");
  await expect(page.locator(".row-shell")).toContainText("not shown to the model");
  await world.exchange("two", "Second answer.");

  await world.button("Change the message").last().click();
  await world.rewrite.fill("two, but better");
  await inspect(page, "rewrite");
  world.model.play({ text: "Better answer." });
  await world.rewrite.press("Enter");
  await expect(world.transcript).toContainText("Better answer.");
  await expect(world.transcript).not.toContainText("Second answer.");
  expect(world.model.said.slice(-2)).toEqual(["First answer.", "two, but better"]);
  await expect(world.composer).toHaveValue("");
  await world.settled();

  await world.button("Fork from here").last().dblclick();
  await expect(world.composer).toHaveValue("two, but better");
  expect(world.sessions()).toHaveLength(2);
});
