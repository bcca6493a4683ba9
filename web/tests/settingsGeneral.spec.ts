import { join } from "node:path";
import { inspect } from "./inspect";
import { root } from "./paths";
import { test } from "./settingsPage";
import { expect } from "./world";

test("settings.json is edited as a form and as text", async ({ world, page, settings }) => {
  world.settings({ mine: { b: 1, a: 2 } });
  await world.open("/settings/settings");
  await settings.fill({ "Default model": "other", "Default thinking": "high" });
  await expect(settings.main.getByText("cacheWarming", { exact: true }).locator("..")).toContainText("Pi only");
  await inspect(page, "settings");
  await settings.field("JSON").click();
  await settings.confirm("Cancel");
  await expect(settings.field("Form")).toBeChecked();
  await settings.fill({ "Search settings": "terminal." });
  await expect(settings.field("Default model")).toBeHidden();
  await settings.fill({ "True colour": "Off" });
  await settings.fill({ "Search settings": "wheel", "Wheel lines": "auto" });
  await settings.fill({ "Search settings": "tools", "Default tools": "read\nls" });

  // Another key may change meanwhile.
  world.settings({ mine: { b: 1, a: 2 }, quietStartup: true });
  await settings.save();
  expect(settings.json("settings.json")).toMatchObject({
    defaultModel: "other",
    defaultThinkingLevel: "high",
    terminal: { trueColor: false },
    fullscreenWheelScrollLines: "auto",
    quietStartup: true,
    mine: { b: 1, a: 2 },
  });
  expect(await settings.pi("-p", "Hello")).toBe("done\n");
  expect(world.model.requests.at(-1)).toMatchObject({ Model: "other", Tools: ["read", "ls"] });

  const broken = '{\r\n  // mine\r\n  "httpProxy": "http://me:proxy-secret@127.0.0.1:1",\r\n  "theme" "dark"\r\n}\r\n';
  settings.write("settings.json", broken);
  await page.reload();
  await expect(settings.main).toContainText("line 4");
  const editor = settings.field("settings.json");
  await editor.fill((await editor.inputValue()).replace('"theme" ', '"theme"; '));
  await settings.refused("line 4");
  await inspect(page, "settings-text");
  await editor.fill((await editor.inputValue()).replace(";", ":"));
  await settings.save();
  expect(settings.read("settings.json")).toBe(broken.replace('"theme" ', '"theme": '));

  await settings.field("Form").click();
  await settings.fill({ Theme: "light" });
  await settings.save();
  expect(settings.read("settings.json")).toBe(broken.replace('"theme" "dark"', '"theme": "light"'));
  expect(settings.received).not.toContain("proxy-secret");
});

test("plugins, commit messages and the appearance are saved", async ({ world, page, settings }) => {
  await world.open("/settings/plugins");
  await settings.field("todo").click();
  await settings.unfold("Settings", settings.main.getByRole("group", { name: "subagent" }));
  await settings.fill({ "Subagents that work at once; the rest queue": "3" });
  await inspect(page, "plugins");
  await settings.save();
  expect(settings.json("settings.json")).toMatchObject({
    "archimedes.todo": { enabled: false },
    "archimedes.subagent": { maxRunning: 3 },
  });

  await settings.tab("Commit Message");
  await settings.fill({ Model: "other", Language: "Japanese", "Custom prompt": "One line only." });
  await settings.refused("provider/model");
  await settings.fill({ Model: "scripted/other" });
  await settings.save();
  await inspect(page, "commit");

  await settings.tab("Appearance");
  await settings.fill({ "Font size": "16", "Send with": "Ctrl+Enter", "Diagram theme": "forest" });
  await settings.fill({ "Background image": settings.path("settings.json") });
  await settings.button("Apply").click();
  await expect(settings.main.getByRole("alert")).toContainText("is not a PNG");
  const image = join(root, "docs/images/terminal.png");
  await settings.fill({ "Background image": image, "Background opacity": "40" });
  await settings.field("Background image").press("Enter");
  await expect(settings.button("Apply")).toBeDisabled();
  await inspect(page, "appearance");
  await settings.fill({ Theme: "Dark" });
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  expect(settings.json("archimedes/studio.json")).toEqual({
    version: 1,
    commitModel: "scripted/other",
    commitLanguage: "Japanese",
    commitMessagePrompt: "One line only.",
    chatFontSize: 16,
    chatSendShortcut: "ctrlEnter",
    chatMermaidTheme: "forest",
    chatBackgroundImage: image,
    chatBackgroundOpacity: 0.4,
    theme: "dark",
  });
});

test("the settings speak Chinese, also where Go has the words", async ({ world, page, settings }) => {
  await world.open("/settings/appearance");
  await settings.fill({ Language: "简体中文" });
  await settings.tab("插件");
  await expect(settings.field("todo")).toBeVisible();
  await expect(settings.main).toContainText("显示智能体的步骤列表");
  await inspect(page, "plugins-chinese");
  await settings.tab("提交信息");
  await expect(settings.field("语言")).toContainText("日语");
  await settings.fill({ 模型: "other" });
  await settings.button("保存").click();
  await expect(settings.main.getByRole("alert")).toContainText("必须写成 provider/model");
  await settings.fill({ 模型: "" });
  await settings.tab("设置");
  await expect(settings.main).toContainText("新会话使用的模型。");
  await inspect(page, "settings-chinese");
  await settings.tab("智能体");
  await settings.button("新建智能体").click();
  await settings.fill({ 名称: "critic" });
  await settings.button("保存").click();
  await expect(settings.main.getByRole("alert")).toContainText("需要填写描述");
});
