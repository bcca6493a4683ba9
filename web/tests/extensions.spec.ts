import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { inspect } from "./inspect";
import { pi } from "./paths";
import { test } from "./settingsPage";
import { expect } from "./world";

test("an extension's dialogs, status and widget show, and it is listed with a switch", async ({
  world,
  page,
  settings,
}) => {
  world.env.PATH = dirname(pi) + delimiter + world.env.PATH;
  mkdirSync(settings.path("extensions"), { recursive: true });
  writeFileSync(settings.path("extensions/broken.ts"), `export default () => { throw new Error("no licence file"); };`);
  writeFileSync(
    settings.path("extensions/deploy.ts"),
    `export default (pi) => {
      pi.on("session_start", (_event, { ui }) => {
        ui.setStatus("deploy", ui.theme.fg("accent", "staging is green"));
        ui.setWidget("todo", ["<b>3 deploys</b> today"]);
      });
      pi.registerCommand("deploy", {
        handler: async (_args, { ui }) => ui.notify("Deployed to " + (await ui.select("Where to?", ["staging", "production"]))),
      });
    };`,
  );
  await world.open();
  await world.send("/deploy");
  await expect(page.getByText("Where to?")).toBeVisible({ timeout: 30_000 });
  await expect(page.getByRole("list", { name: "Plugins' status" })).toHaveText("deploy staging is green");
  await expect(page.locator(".widget")).toContainText("<b>3 deploys</b> today");
  await inspect(page, "extension");
  await page.getByText("production", { exact: true }).click();
  await expect(world.transcript).toContainText("Deployed to production");

  const other = await page.context().newPage();
  await world.open("/settings/plugins", other);
  const broken = other.getByRole("group", { name: "broken" });
  await expect(broken).toContainText(/Failed.*no licence file/s);
  await broken.scrollIntoViewIfNeeded();
  await inspect(other, "extensions");
  await other.getByRole("switch", { name: "deploy" }).click();
  await expect(page.locator(".widget")).toBeHidden({ timeout: 30_000 });
  expect(settings.json("settings.json")).toMatchObject({ extensions: ["-extensions/deploy.ts"] });
});
