import { execSync } from "node:child_process";
import { inspect } from "./inspect";
import { call, todos, untilFile } from "./model";
import { expect, test } from "./world";

const delegating = (...tasks: string[]) => call("subagent", { tasks: tasks.map((task) => ({ task })) });

test("subagents are watched, answered, steered, stopped and followed up", async ({ world, page }) => {
  world.model.cast({
    "Ship the parser": [
      todos({ Delegate: "in_progress", Merge: "pending" }),
      delegating("Write the lexer", "Write the docs", "Run the fuzzer"),
      { text: "Shipped." },
    ],
    "Write the lexer": [
      todos({ Tokens: "completed", Strings: "in_progress" }),
      call("bash", { command: untilFile("go") }),
      { text: "The lexer reads **raw** strings." },
    ],
    "Write the docs": [delegating("Pick a format"), { text: "The docs are in Markdown." }],
    "Pick a format": [
      call("bash", { command: untilFile("ask") }),
      call("ask", { questions: [{ question: "Which format?", options: ["Markdown", "HTML"] }] }),
    ],
    "Run the fuzzer": [{ text: "Fuzzing now.", ...call("bash", { command: "tail -f /dev/null" }) }],
  });
  await world.open();
  await world.send("Ship the parser");
  const widget = page.getByRole("region", { name: "Subagents" });
  await expect(widget.getByRole("listitem")).toHaveText([/#1.*until/, /#2/, /#4.*until/, /#3.*tail/]);
  const columns = page.getByRole("region", { name: "Todos" }).getByRole("heading");
  await expect(columns).toHaveText(["Main agent0/2", "general #11/2"]);
  await inspect(page, "fleet");

  await widget.getByRole("button", { name: "#1" }).first().click();
  const panel = page.getByRole("dialog", { name: "Fleet" });
  const conversation = panel.getByRole("group", { name: "The subagent's conversation" });
  await expect(conversation).toContainText("Write the lexer");
  await panel.getByRole("textbox").fill("Mind raw strings");
  await page.reload();
  await expect(conversation).toContainText("until [ -e go ]");
  await inspect(page, "fleet-inspector");
  await world.button("Steer").click();

  world.write("ask", "");
  await expect(panel.locator(world.form)).toContainText("from general #2/general #4");
  await world.button("Markdown", world.form).click();
  await expect.poll(() => world.model.heardBy("Pick a format")).toContain("Markdown");

  await panel.getByRole("option", { name: "#3" }).click();
  await expect(conversation).toContainText("Fuzzing now.");
  await world.button("Stop", panel).click();
  await expect(panel.getByRole("option", { name: "#3" }).getByRole("img")).toHaveAccessibleName("Stopped");

  world.write("go", "");
  await expect(world.transcript).toContainText("Shipped.");
  expect(world.model.heardBy("Write the lexer")).toBe("Mind raw strings");
  await page.keyboard.press("Escape");
  await expect(widget).toBeHidden();
  await world.button(/^Delegate/).click();
  await expect(world.transcript).toContainText("The docs are in Markdown.");
  await inspect(page, "fleet-done");

  const route = new URL(page.url()).hash.slice(1);
  await page.goto("about:blank");
  await world.stop();
  await world.open(route);
  await expect(world.transcript).toContainText("Shipped.");
  await world.send("/fleet-inspect 4");
  await expect(conversation).toContainText("Which format?");
  await panel.getByRole("textbox").fill("Why?");
  await world.button("Follow up").click();
  await expect(conversation).toContainText(/Why\?.*done/s);
});

test("a subagent on a worker says where it runs", async ({ world, page }) => {
  world.write("main.go", "package main\n");
  const commit = "git init -q; git add .; git -c user.name=T -c user.email=t@example.invalid commit -qm Start";
  execSync(commit, { cwd: world.project, env: world.env });
  world.settings({ "archimedes.subagent": { workers: { box: { command: [world.program, "worker"] } } } });
  const working = call("bash", { command: untilFile(`${world.home}/finish`) });
  world.model.cast({
    "Ship it": [call("subagent", { tasks: [{ task: "Run the tests", worker: "box" }, { task: "Read the docs" }] })],
    "Run the tests": [working],
    "Read the docs": [working],
  });
  await world.open();
  await world.send("Ship it");
  const widget = page.getByRole("region", { name: "Subagents" });
  await expect(widget.getByRole("listitem")).toHaveText([/#1.*on box.*until/, /#2(?!.*on box).*until/]);
  await inspect(page, "fleet-worker");
  await widget.getByRole("button", { name: "#1" }).first().click();
  await expect(page.getByRole("dialog", { name: "Fleet" })).toContainText("on box");
  await inspect(page, "fleet-worker-inspector");
  world.write(`${world.home}/finish`, "");
  await world.settled();
});

test("todos, the fleet and changes can be read together", async ({ world, page }) => {
  const steps = ["Read the grammar", "Write the lexer", "Write the parser", "Write the docs", "Run the fuzzer"];
  const working = [call("bash", { command: untilFile("go") })];
  world.model.cast({
    "Ship it": [
      todos(Object.fromEntries(steps.map((step, at) => [step, at === 3 ? "in_progress" : "pending"]))),
      ...["lexer.go", "parser.go", "README.md"].map((path) => call("write", { path, content: "new\n" })),
      delegating("Check the lexer", "Check the parser", "Check the docs"),
    ],
    "Check the lexer": [...working],
    "Check the parser": [...working],
    "Check the docs": [...working],
  });
  await world.open();
  await world.send("Ship it");
  const rows = (name: string) => page.getByRole("region", { name, exact: true }).getByRole("listitem");
  await expect(rows("Subagents")).toHaveText([/until/, /until/, /until/]);
  await world.button(/^3 files changed/).click();
  await inspect(page, "together");
  const all = page.locator(".widgets").getByRole("listitem");
  await expect(all).toHaveCount(11);
  for (const row of await all.all()) await expect(row).toBeInViewport({ ratio: 0.99 });
  expect((await world.transcript.boundingBox())!.height).toBeGreaterThan(600);
  world.write("go", "");
});

test("a long list of todos leaves room for the fleet and the changes", async ({ world, page }) => {
  const tasks = ["Lexer", "Docs", "Fuzzer", "Bench"];
  const steps = Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`Step ${i}`, "pending"]));
  const writes = tasks.map((task) => call("write", { path: `${task}.txt`, content: task }));
  world.model.cast({
    Ship: [todos(steps), ...writes, delegating(...tasks)],
    ...Object.fromEntries(tasks.map((task) => [task, [call("bash", { command: untilFile("go") })]])),
  });
  await world.open();
  await world.send("Ship");
  await world.button(/^4 files changed/).click();
  const lastRun = page.getByRole("region", { name: "Subagents" }).getByRole("listitem").nth(3);
  for (const shown of [page.getByText("Step 9", { exact: true }), lastRun, world.button("Accept Lexer.txt")])
    await expect(shown).toBeInViewport({ ratio: 0.9 });
  world.write("go", "");
  await world.settled();
});
