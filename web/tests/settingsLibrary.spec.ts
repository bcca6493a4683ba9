import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "./inspect";
import { root } from "./paths";
import { test } from "./settingsPage";
import { expect } from "./world";

test("skills, templates and the system prompt reach an open chat, and Pi", async ({ world, page, settings }) => {
  world.write(join(world.home, ".agents/skills/shared/SKILL.md"), "---\ndescription: From another tool\n---\nTheirs\n");
  await world.open();
  await world.send("Hello");
  await expect(world.transcript).toContainText("done");
  const chat = page.url();
  await settings.page.getByRole("button", { name: "Settings", exact: true }).click();

  await settings.tab("Skills");
  await settings.button("shared").click();
  await expect(settings.field("Content of the file")).toHaveValue(/Theirs/);
  await expect(settings.button("Save")).toBeHidden();
  await inspect(page, "skill-external");
  await settings.button("Back to the list").click();
  await settings.button("New skill").click();
  await settings.fill({ Name: "../out", Description: "Notes: for a release", Instructions: "List the changes." });
  await settings.refused("lower-case letters");
  await settings.fill({ Name: "notes" });
  await inspect(page, "skill");
  await settings.save();
  expect(settings.read("skills/notes/SKILL.md")).toContain("List the changes.");
  await inspect(page, "skills");

  await settings.tab("Prompt Templates");
  await expect(settings.main).toContainText("No templates yet");
  await inspect(page, "templates");
  await settings.button("New template").click();
  await settings.fill({ Name: "review", "Argument hint": "[file]", Template: "Review $1 closely." });
  await inspect(page, "template");
  await settings.save();
  expect(settings.read("prompts/review.md")).toContain("Review $1 closely.");

  await settings.tab("System Prompt");
  await settings.fill({ "Text that follows the system prompt": "Answer in haiku." });
  await settings.field("Override").check();
  await settings.fill({ "Text that replaces the built-in prompt": "You are a lighthouse keeper." });
  await inspect(page, "system-prompt");
  await settings.save();
  await settings.main.getByRole("radio", { name: "Append" }).check();
  await page.keyboard.press("Control+s");
  await expect(settings.button("Save")).toBeDisabled();
  expect(settings.read("APPEND_SYSTEM.md")).toMatch(/^Answer in haiku\.\n?$/);
  expect(settings.read("SYSTEM.md")).toMatch(/^You are a lighthouse keeper\.\n?$/);

  const expectAllLoaded = (file: string) => {
    const request = world.model.requests.at(-1)!;
    expect(request.Messages.at(-1)?.Text).toContain(`Review ${file} closely.`);
    for (const text of ["lighthouse keeper", "Answer in haiku.", "Notes: for a release"])
      expect(JSON.stringify(request)).toContain(text);
  };
  await page.goto(chat);
  world.model.play({ text: "Reviewed" });
  await world.send("/review ours.go");
  await expect(world.transcript).toContainText("Reviewed");
  expectAllLoaded("ours.go");
  await settings.pi("-p", "/review pi.ts");
  expectAllLoaded("pi.ts");

  settings.write("skills/notes/collect.sh", "git log\n");
  await world.open("/settings/skills");
  await settings.button("Delete notes").click();
  await expect(settings.dialog).toContainText("The rest of its folder stays: collect.sh");
  await settings.confirm("Delete");
  await expect(settings.entry("notes")).toBeHidden();
  expect(readdirSync(settings.path("skills/notes"))).toEqual(["collect.sh"]);
});

test("agents are made, moved to a project that is then trusted, and deleted", async ({ world, page, settings }) => {
  const original = "---\n# For diffs\nname: critic\ncolour: red\ndescription: Finds faults\n---\nBe blunt.\n";
  settings.write("agents/critic.md", original);
  await world.open("/settings/agents");
  await settings.button("critic").click();
  await settings.fill({ Description: "Mine" });
  settings.write("agents/critic.md", original.replace("blunt", "kind"));
  await settings.refused("changed on disk");
  await settings.button("Reload").click();
  await expect(settings.field("Instructions")).toHaveValue(/Be kind/);
  await settings.fill({ Description: "Finds bugs" });
  await settings.save();
  expect(settings.read("agents/critic.md")).toBe(original.replace("blunt", "kind").replace("faults", "bugs"));

  await settings.button("explore").click();
  await expect(settings.field("Name")).toBeDisabled();
  await inspect(page, "agent-builtin");
  await settings.button("Make my own copy").click();
  await settings.fill({ Name: "../scout", Scope: "Project", Tools: "read, ls", Model: "scripted/other" });
  await settings.refused("A name is 1 to 64");
  await settings.fill({ Name: "scout" });
  await inspect(page, "agent");
  await settings.save();
  expect(world.read(".pi/agents/scout.md")).toMatch(/tools: .*read, ls/);
  await expect(settings.entry("scout")).toContainText("scripted/other");
  await expect(settings.entry("scout")).toContainText("Not trusted");
  await inspect(page, "agents");

  await settings.button("Trust…").click();
  await settings.confirm("Trust");
  await expect(settings.entry("scout")).not.toContainText("Not trusted");
  expect(settings.json("trust.json")).toEqual({ [world.project]: true });
  await settings.button("Delete critic").click();
  await settings.confirm("Delete");
  await expect(settings.entry("critic")).toBeHidden();
  expect(existsSync(settings.path("agents/critic.md"))).toBe(false);
});

test("MCP servers are saved as Pi reads them, without their keys being shown", async ({ world, page, settings }) => {
  const docs = {
    url: "https://docs.example.com/mcp?api_key=query-secret",
    headers: { Authorization: "Bearer header-secret" },
    oauth: { clientId: "me", clientSecret: "oauth-secret" },
    enabled: false,
    mine: true,
  };
  settings.write("mcp.json", { mcpServers: { docs } });
  world.write(".pi/mcp.json", { mcpServers: { docs: { exposure: "hidden" } } });
  await world.open("/settings/mcp");
  await settings.button("Add a server").click();
  await settings.fill({ Name: "everything", Description: "The reference server" });
  await settings.refused("needs a command or a URL");
  const command = join(root, ".tools/mcp/node_modules/.bin/mcp-server-everything");
  await settings.fill({ Command: command, Arguments: "stdio", Timeout: "45", Exposure: "direct" });
  await settings.addRow("TOKEN", "env-secret", settings.main.getByRole("group", { name: "Environment" }));
  await settings.addRow("get-*", "hidden", settings.main.getByRole("group", { name: "Exposure of single tools" }));
  await inspect(page, "mcp-stdio");
  await settings.save();
  await expect(settings.entry("docs")).toContainText("UserProject");
  await inspect(page, "mcp");

  await settings.entry("docs").getByRole("button", { name: "user" }).click();
  await settings.fill({ Name: "manuals", "Name in row 1": "X-Auth" });
  await inspect(page, "mcp-http");
  await settings.save();
  expect(settings.json("mcp.json").mcpServers).toEqual({
    manuals: { ...docs, headers: { "X-Auth": "Bearer header-secret" } },
    everything: {
      description: "The reference server",
      command,
      args: ["stdio"],
      env: { TOKEN: "env-secret" },
      timeout: 45,
      exposure: "direct",
      toolExposure: { "get-*": "hidden" },
    },
  });
  expect(JSON.parse(world.read(".pi/mcp.json")).mcpServers).toHaveProperty("docs"); // it is not trusted
  expect(settings.received).not.toMatch(/(query|header|oauth|env)-secret/);

  await settings.pi("-p", "Hello");
  const tools = world.model.requests.at(-1)!.Tools!;
  expect(tools).toContain("mcp__everything__echo");
  expect(tools.filter((name) => name.includes("__get_"))).toEqual([]);
});

test("a disabled server stays off through a rename, and goes whole when deleted", async ({ world, settings }) => {
  const [listed, visited, strange] = ["listed", "code/visited", "strange"].map((dir) => `${world.home}/${dir}`);
  settings.write("trust.json", { [world.project]: true, [listed]: true, [`${world.home}/code`]: true });
  for (const dir of [listed, visited, strange])
    world.write(`${dir}/.pi/mcp.json`, { mcpServers: { notes: { enabled: false } } });
  for (const [id, cwd] of Object.entries({ visited, strange }))
    settings.write(`sessions/--${id}--/${id}.jsonl`, JSON.stringify({ type: "session", version: 3, id, cwd }) + "\n");
  settings.write("mcp.json", { mcpServers: { notes: { command: "false" } } });
  world.write(".pi/mcp.json", { mcpServers: { notes: { disabled: true, directTools: false } } });
  await world.open("/settings/mcp");
  await settings.button("notes").click();
  await settings.fill({ Name: "memos" });
  await settings.save();
  await expect(settings.main.getByRole("listitem")).toHaveText([/^memos/]);
  await expect(settings.field("Use memos")).not.toBeChecked();
  expect(await settings.pi("mcp", "list")).toMatch(/^memos\W+disabled/);
  const switches = (dir: string) => JSON.parse(world.read(`${dir}/.pi/mcp.json`)).mcpServers;
  for (const dir of [listed, visited]) expect(switches(dir)).toEqual({ memos: { enabled: false } });
  expect(switches(strange)).toEqual({ notes: { enabled: false } });
  await settings.field("Use memos").click();
  await expect(settings.field("Use memos")).toBeChecked();
  await inspect(world.page, "mcp-switch");
  await settings.button("Delete memos").click();
  await settings.confirm("Delete");
  await expect(settings.main).toContainText("No servers yet");
});

test("a name that clashes and a pattern that is broken are not saved in silence", async ({ world, page, settings }) => {
  const workers = { box: { command: ["ssh", "box"] } };
  world.settings({ "archimedes.subagent": { workers, enabled: false } });
  world.write(join(world.env.HOME!, ".claude/skills/tidy/SKILL.md"), "Tidies the code.\n");
  await world.open("/settings/prompts");
  await settings.button("New template").click();
  await settings.fill({ Name: "new", Template: "Start over" });
  await settings.refused("/new is a built-in command");
  await settings.tab("Skills");
  await expect(settings.entry("tidy")).toContainText("Tidies the code.");
  await expect(settings.entry("tidy")).not.toContainText("description is needed");
  await settings.tab("Agents");
  await settings.button("New agent").click();
  await settings.fill({ Name: "Explore" });
  await expect(settings.main).toContainText("The name “Explore” is in use (Built in)");
  await inspect(page, "namesake");

  await settings.tab("Plugins");
  await settings.field("subagent").click();
  const gate = await settings.unfold("Settings", settings.main.getByRole("group", { name: "permission" }));
  const patterns = "Regular expressions that replace the built-in rules for commands";
  await settings.fill({ [patterns]: "rm (" }, gate);
  await settings.refused("/rm (/ is not a regular expression");
  await settings.fill({ [patterns]: "rm -r" }, gate);
  await settings.save();
  expect(settings.json("settings.json")["archimedes.subagent"]).toEqual({ workers });

  await settings.tab("Settings");
  await settings.field("JSON").click();
  const text = settings.field("settings.json");
  await text.fill((await text.inputValue()).replace("rm -r", "rm ["));
  await settings.refused("/rm [/ is not a regular expression");
});
