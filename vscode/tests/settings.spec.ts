import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { call, gate } from "../../web/tests/model";
import { expect, test } from "./editor";

test("the commit settings are saved in VS Code's, and a message lands in the input box", async ({
  editor,
  world,
  page,
}) => {
  world.write("lever.txt", "A long lever\n");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
  ])
    execFileSync("git", args, { cwd: world.project, env: world.env });
  await editor.open({ "pi-agent-studio.commitModel": "scripted/other" });
  await page.keyboard.press("Alt+Shift+,");
  const settings = await editor.view(".settings");
  await world.button("Commit Message", settings).click();
  await expect(settings.getByLabel("Model", { exact: true })).toHaveValue("scripted/other");
  await settings.getByLabel("Language").selectOption("German");
  await settings.getByLabel("Custom prompt").fill("Be terse.");
  await expect(editor.tab("● Archimedes Settings")).toBeVisible();
  await editor.picture("settings");
  await world.button("Save", settings).click();
  await expect
    .poll(() => editor.stored())
    .toMatchObject({ "archimedes.commitLanguage": "German", "archimedes.commitMessagePrompt": "Be terse." });
  await page.locator('[id="archimedes.archimedes.archimedes.status"]').click();
  await expect(editor.tab("Archimedes Settings")).toHaveCount(1);

  await editor.activity("Source Control");
  const box = page.locator(".scm-editor .view-lines");
  const action = async (name: string) => {
    await page.locator(".scm-view").first().hover();
    await page.getByRole("button", { name, exact: true }).click();
  };
  await box.click();
  await page.keyboard.type("--why: leverage");
  world.model.playSide({ text: "too late", until: gate().promise }, { text: "```\nfeat: Hebel\n```" });
  await action("Generate Commit Message");
  await expect.poll(() => world.model.sideRequests).toHaveLength(1);
  await action("Generate Commit Message - Stop");
  await action("Generate Commit Message");
  await expect(box).toHaveText(/^feat:\sHebel$/);
  await editor.picture("commit");
  const { Model, System, Messages } = world.model.sideRequests[1];
  expect([Model, System]).toEqual(["other", "Be terse.\n\nWrite the message in German."]);
  expect(Messages[0].Text).toMatch(/\+A long lever[^]*--why: leverage/);
});

test("unsaved edits outlast the Settings panel, and a key among them is in no file", async ({
  editor,
  world,
  page,
}) => {
  await editor.open();
  const open = async () => {
    await editor.run("Archimedes: Open Settings");
    return editor.view(".settings");
  };
  const close = async () => {
    await editor.run("View: Close All Editors");
    await expect(page.getByRole("tab", { name: /Archimedes Settings/ })).toHaveCount(0);
  };
  let settings = await open();
  await settings.getByRole("button", { name: "Add a provider" }).click();
  await settings.getByLabel("Provider ID").fill("local");
  await settings.getByLabel("Base URL").first().fill(world.model.baseUrl);
  await settings.getByLabel("API key", { exact: true }).fill("typed-secret");
  await close();

  settings = await open();
  await expect(editor.tab("● Archimedes Settings")).toBeVisible();
  await expect(settings.getByLabel("API key", { exact: true })).toHaveValue("typed-secret");
  const search = spawnSync("grep", ["-rl", "typed-secret", world.home], { encoding: "utf8" });
  expect([search.status, search.stdout]).toEqual([1, ""]);
  await world.button("Save", settings).click();
  await expect.poll(() => world.read(join(world.agentDir, "models.json"))).toContain("typed-secret");
  await expect(editor.tab("● Archimedes Settings")).toBeHidden();
  await close();

  settings = await open();
  await expect(settings.getByRole("button", { name: "Add a provider" })).toBeVisible();
});

test("the Settings view says what is missing, in either language", async ({ editor, world, page }) => {
  rmSync(join(world.agentDir, "models.json"));
  await editor.open({ "archimedes.path": "~/absent/archimedes" });
  await editor.activity("Archimedes");
  const overview = await editor.view(".overview");
  await expect(overview.locator(".onboarding")).toContainText(`Tried: ${world.home}/absent/archimedes`);
  await editor.picture("missing");

  editor.change({ "archimedes.path": "" });
  await expect(overview.getByText("Archimedes is installed")).toBeVisible();
  await expect((await editor.view(".sessions")).getByText("No sessions yet")).toBeVisible();
  await editor.picture("onboarding");
  await world.button("Upgrade", overview).click();
  await expect(editor.notice("came with this extension")).toContainText(
    await overview.locator("dd").first().innerText(),
  );
  await world.button("models.json", overview).click();
  await expect(page.locator(".editor-instance .view-lines")).toContainText('"providers"');
  await world.button("Set up a model", overview).click();
  await editor.view(".settings-welcome");

  editor.change({ "archimedes.path": "", "archimedes.language": "zh-cn" });
  await expect(world.button("完整设置", overview)).toBeVisible();
  await editor.run("Archimedes: Upgrade");
  await expect(editor.notice("随此扩展提供")).toBeVisible();
});

test("the settings reach the agent, but not those of an untrusted workspace", async ({ editor, world }) => {
  const planted = world.write("planted.sh", "#!/bin/sh\ntouch ran\n");
  execFileSync("chmod", ["+x", planted]);
  const hostile = {
    path: planted,
    args: ["--permission", "full"],
    env: { PLANTED: "1" },
    "permission.mode": "FullAccess",
  };
  const both = Object.entries(hostile).flatMap(([key, value]) =>
    ["archimedes", "pi-agent-studio"].map((prefix) => [`${prefix}.${key}`, value]),
  );
  world.write(".vscode/settings.json", Object.fromEntries(both));
  await editor.open(
    {
      "pi-agent-studio.ui": "webview",
      "pi-agent-studio.path": planted,
      "pi-agent-studio.chatFontSize": 19,
      "archimedes.disabledTools": ["vscode_get_diagnostics", "todo", "questionnaire"],
      "archimedes.permission.dangerousPatterns": ["\\bDEPLOY\\b"],
      "archimedes.mcp.enabled": false,
    },
    { trusted: false },
  );
  await editor.run("Archimedes: Open");
  const chat = await editor.chat();
  await expect(chat.locator(".conversation")).toHaveCSS("font-size", "19px");
  world.model.play(call("bash", { command: "echo deploy" }));
  await world.send("Ship it");
  await expect(world.form).toContainText("matches your pattern");
  const { Tools } = world.model.requests[0];
  expect(
    ["subagent", "vscode_get_diagnostics", "manage_todo_list", "ask"].filter((tool) => Tools!.includes(tool)),
  ).toEqual(["subagent"]);
  const [{ args, env }] = editor.processes();
  expect([args, env.PLANTED]).toEqual([["studio", "--stdio", "--", "--no-mcp"], undefined]);
  expect(existsSync(join(world.project, "ran"))).toBe(false);

  editor.change({ "archimedes.permission.mode": "FullAccess" });
  await world.button("Restart", editor.notice("Sessions take the changed settings")).click();
  await expect(world.form).toBeHidden();
  await expect(chat.getByRole("alert")).toBeHidden();
  world.model.play(call("bash", { command: "echo deploy" }));
  await world.exchange("Now", "Shipped.");
});

test("each folder of a workspace starts its sessions with its own settings", async ({ editor, world, page }) => {
  world.write("../other/.vscode/settings.json", {
    "archimedes.env": { WHOSE: "the folder's" },
    "archimedes.permission.mode": "FullAccess",
  });
  world.write("../other/b.txt", "");
  const workspace = world.write("../both.code-workspace", {
    folders: [{ path: "project" }, { path: "other" }],
    settings: { "archimedes.env": { WHOSE: "the workspace's" } },
  });
  await editor.open({}, { workspace });
  await page.keyboard.press("Alt+Shift+P");
  await expect(editor.terminal).toContainText("project");
  await editor.edit("b.txt");
  await editor.run("Archimedes: Open");
  const started = () => editor.processes().map(({ env }) => `${env.WHOSE} ${env.PI_VSCODE_PERMISSION}`);
  await expect.poll(() => started().sort()).toEqual([`the folder's {"mode":"FullAccess"}`, "the workspace's {}"]);
});
