import { inspect } from "./inspect";
import { call, todos } from "./model";
import { examplePlugin } from "./paths";
import { storeSession } from "./stored";
import { expect, test } from "./world";

test("todos fold and clear, and a side question leaves no trace", async ({ world, page }) => {
  world.model.play(todos({ "Read the parser": "completed", "Fix the count": "in_progress", "Add a test": "pending" }));
  await world.open();
  await world.exchange("Fix the parser", "Working on it.");
  const list = page.getByRole("region", { name: "Todos" });
  await expect(list.getByRole("listitem")).toHaveText(["Read the parser", "Fix the count", "Add a test"]);
  await expect(page.locator(".widget"), "its text widget is left out").toHaveCount(1);

  world.model.playSide({ text: "It counts **columns** from one." });
  await world.send("/btw what does it count?");
  const aside = page.getByRole("region", { name: "By the way" });
  await expect(aside).toContainText("It counts columns from one.");
  await inspect(page, "todos");
  await world.button("Close", aside).click();
  await expect(aside).toBeHidden();
  expect(world.sessions().join()).not.toContain("columns");

  await list.getByRole("button", { expanded: true }).click();
  await expect(list).toHaveText("Todos1/3 · Fix the count");
  await world.button("Clear the todos").click();
  await expect(list).toBeHidden();
});

test("a wait is interrupted, and a job stopped", async ({ world, page }) => {
  world.model.play(
    call("bash", { command: "tail -f /dev/null", background: true }),
    call("wait", { seconds: 600, description: "the deploy" }),
    { text: "Checking." },
    { text: "Noted." },
  );
  await world.open();
  await world.send("Deploy it");
  const waits = page.getByRole("region", { name: "Waits and jobs" });
  await expect(waits).toContainText("1 wait · 1 job");
  await expect(page.getByRole("list", { name: "Plugins' status" }), "its status line is left out").toBeHidden();
  await inspect(page, "waits");
  await world.button("Interrupt").click();
  await expect(world.transcript).toContainText("Checking.");
  expect(world.model.heard?.Text).toContain("The user interrupted the wait");
  await world.settled();

  await world.button("Stop", waits).click();
  await expect(world.transcript).toContainText(/A job has ended.*Noted\./s);
  expect(world.model.heard?.Text).toContain("was stopped by the user");
  await expect(waits).toBeHidden();
});

test("a running command is moved to the background", async ({ world, page }) => {
  world.write("AGENTS.md", "@docs/style.md");
  world.write("docs/style.md", "Be brief.");
  world.model.play(call("bash", { command: "echo port-$((8000+80)); tail -f /dev/null" }), { text: "It serves." });
  await world.open();
  await world.send("Serve it");
  await expect(world.transcript).toContainText("port-8080");
  await inspect(page, "running-command");
  await world.button("Move to the background").click();
  await expect(world.transcript).toContainText("It serves.");
  expect(world.model.heard?.Text).toMatch(/^port-8080\n\n\[The user has moved the command to the background as job 1/);
  await expect(page.getByRole("region", { name: "Waits and jobs" })).toContainText("1 job");
  await expect(world.button("Move to the background")).toBeHidden();

  await page.getByRole("button", { name: "Context and cost" }).click();
  await expect(page.getByRole("dialog")).toContainText("docs/style.md imported by AGENTS.md");
  await inspect(page, "context-sources");
});

test("a plugin of someone else's has its widget, setting and command", async ({ world, page }) => {
  world.program = examplePlugin;
  const note = (text: string) => call("note", { text });
  world.model.play(note("The lexer is fine"), note("\x1b[31m<b>Columns</b>\x1b[0m count from one"), note("No test"));
  await world.open();
  await world.exchange("Take notes", "Noted.");
  const widget = page.getByRole("region", { name: "notes" });
  await expect(widget).toHaveText("notes• The lexer is fine\n• <b>Columns</b> count from one\n• No test");
  await inspect(page, "plugin-widget");
  await page.reload();
  await widget.getByRole("button", { expanded: true }).click();
  await expect(widget).toHaveText("notes• The lexer is fine");
  await widget.getByRole("button", { expanded: false }).click();
  await world.composer.fill("/notes");
  await expect(page.getByRole("option", { name: /notes-clear/ })).toContainText("Clear the notes");
  await world.send("/notes-clear ");
  await expect(widget).toBeHidden();

  await world.send("/plugins ");
  const settings = page.getByRole("group", { name: "notes" });
  await expect(settings).toContainText("Keeps the agent's notes in view");
  await settings.getByText("Settings", { exact: true }).click();
  await settings.getByLabel("How many notes are shown").fill("1");
  await world.button("Save").click();
  await expect
    .poll(() => JSON.parse(world.read(`${world.agentDir}/settings.json`))["archimedes.notes"])
    .toEqual({ shown: 1 });
  await page.goBack();
  world.model.play(note("First"), note("Second"));
  await world.exchange("Again", "Noted again.");
  await expect(widget).toHaveText("notes• Second");
});

test("the calls in Pi Agent Studio's sessions are drawn", async ({ world }) => {
  const used = (name, details) => [
    { content: [{ type: "toolCall", id: name, name, arguments: {} }], stopReason: "toolUse" },
    { role: "toolResult", toolCallId: name, toolName: name, content: [{ type: "text", text: "As told" }], details },
  ];
  const id = storeSession(world, [
    "Begin",
    ...used("todo", { todos: [{ id: 1, text: "Old step", done: true }] }),
    ...used("questionnaire", { questions: [{ id: "a", prompt: "Tabs?" }], answers: [{ id: "a", label: "Spaces" }] }),
    ...used("subagent", { results: [{ agent: "explore", task: "Look round", exitCode: 0 }] }),
    ...used("manage_todo_list", { todos: [null, 7] }),
    "Ended.",
  ]);
  await world.open(`/chat/${id}`);
  await expect(world.transcript).toContainText(/Tabs\?Spaces.*exploreLook round.*Ended\./s);
  await world.button("Todos 1/1").click();
  await expect(world.transcript).toContainText("Old step");
});

test("the plugins speak Chinese, also where Go has the words", async ({ world, page }) => {
  world.preferences({ language: "zh-cn" });
  world.model.play(todos({ 清理: "in_progress" }), call("bash", { command: "rm -rf build" }));
  await world.open();
  await page.getByRole("textbox").fill("清理构建目录");
  await page.keyboard.press("Enter");
  await expect(world.form).toContainText("rm -rf build");
  expect((await world.form.innerText()).replace("rm -rf build", "")).not.toMatch(/[a-z]{3}/i);
  await inspect(page, "approval-chinese");
});

test("/hooks lists the hooks with their last results", async ({ world, page }) => {
  const on = (matcher: string, command: string) => [{ matcher, hooks: [{ type: "command", command }] }];
  world.settings({
    hooks: {
      PreToolUse: on("Bash", "echo '<b>Use trash</b> instead.' >&2; exit 2"),
      PostToolUse: on("Edit|Write", 'gofmt -w "$(jq -r .tool_input.file_path)"'),
      SessionStart: on("", "echo The branch is main."),
      Stop: on("", "./check.sh"),
      stop: on("", "true"),
    },
  });
  world.model.play(call("bash", { command: "rm a" }));
  await world.open();
  await world.exchange("Remove it", "I may not.");
  await world.send("/hooks ");
  const panel = page.getByRole("dialog", { name: "Hooks" });
  await expect(panel.getByRole("listitem")).toHaveText([
    /SessionStart.*Added context/,
    /PreToolUse.*Objected.*<b>Use trash<\/b> instead\.Run 1/,
    /PostToolUse.*Has not run yet/,
    /Stop.*Failed.*exited with 127/,
  ]);
  await expect(panel).toContainText("but there is Stop");
  await inspect(page, "hooks");
});
