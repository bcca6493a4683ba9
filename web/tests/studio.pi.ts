import { globSync } from "node:fs";
import { inspect } from "./inspect";
import { call, gate, todos } from "./model";
import { expect, picture, piOf, test } from "./world";

test("Pi's own extensions ask in the chat, once the project is trusted", async ({ world }) => {
  world.write(
    ".pi/extensions/pick.ts",
    `export default (pi) => pi.registerCommand("pick", {
      handler: async (_, { ui }) => ui.notify("Picked " + (await ui.select("Which tool?", ["Lever", "Screw"]))),
    });`,
  );
  await world.open();
  await world.button("Trust in this session").click();
  await expect(world.button("Trust in this session")).toBeHidden();
  await world.send("/pick ");
  await world.button("Screw", world.form).click();
  await expect(world.transcript).toContainText("Picked Screw");
});

test("an extension's widgets and status lines are shown as text, and ours only once", async ({ world, page }) => {
  world.write(
    `${world.agentDir}/extensions/checks.ts`,
    `export default (pi) => pi.registerCommand("checks", {
      handler: async (off, { ui }) => {
        const rows = Array.from({ length: 40 }, (_, i) => "\\x1b[32m✓\\x1b[0m suite " + i + "   0.4 s");
        ui.setWidget("checks", off ? undefined : rows);
        ui.setWidget("deploy", off ? undefined : ["staging  v2.4.1  healthy"], { placement: "belowEditor" });
        ui.setStatus("ci", off ? undefined : "\\x1b[1m3 jobs\\x1b[0m are running on the branch with the long name");
        ui.setStatus("quota", off ? undefined : "82% left");
      },
    });`,
  );
  await world.open();
  world.model.play(todos({ "Run the checks": "in_progress" }));
  await world.exchange("Check it", "Checking.");
  await world.send("/checks ");
  const status = page.getByRole("list", { name: "Plugins' status" });
  await expect(status.getByRole("listitem")).toHaveText([/^ci 3 jobs are/, "quota 82% left"]);
  await expect(page.locator(".widget strong")).toHaveText(["Todos", "checks", "deploy"]);
  const [checks, composer, deploy] = await Promise.all(
    [page.getByRole("region", { name: "checks" }), world.composer, page.getByRole("region", { name: "deploy" })].map(
      async (part) => (await part.boundingBox())!,
    ),
  );
  expect(checks.height).toBeLessThan(250);
  expect(checks.y).toBeLessThan(composer.y);
  expect(deploy.y).toBeGreaterThan(composer.y);
  await inspect(page, "extension-widgets");
  await world.send("/checks off");
  await expect(page.locator(".widget strong")).toHaveText(["Todos"]);
  await expect(status).toBeHidden();
});

test("a queued message is edited, and keeps its image and its place @smoke", async ({ world, page }) => {
  const held = gate();
  world.model.play({ text: "Working on it.", until: held.promise });
  await world.open();
  await world.send("Begin");
  await expect(world.transcript).toContainText("Working on it.");
  await page.locator("input[type=file]").setInputFiles({ name: "a.png", mimeType: "image/png", buffer: picture });
  await expect(page.locator(".composer img")).toHaveCount(1);
  await world.send("Look");
  await world.send("Then this", "Alt+Enter");
  await expect(world.button(/^Edit/)).toHaveCount(2);
  await world.button(/^Edit/).first().click();
  await world.rewrite.fill("Look again");
  await world.rewrite.press("Enter");
  await expect(page.locator(".queue li")).toHaveText(["SteerLook again", "Follow upThen this"]);
  held.resolve();
  await expect.poll(() => world.model.said).toEqual(["Begin", "Working on it.", "Look again", "done", "Then this"]);
  expect(world.model.requests.at(-1)!.Messages[2].Images).toBe(1);
});

test("a template's image that was queued is in the draft after Studio is killed", async ({ world, page }) => {
  world.write(`${world.agentDir}/prompts/look.md`, "Look closely");
  world.model.play({ text: "Working on it.", until: gate().promise });
  await world.open();
  await world.send("Begin");
  await expect(world.transcript).toContainText("Working on it.");
  await page.locator("input[type=file]").setInputFiles({ name: "a.png", mimeType: "image/png", buffer: picture });
  await expect(page.locator(".composer img")).toHaveCount(1);
  await world.send("/look ");
  const kept = () => globSync(`${world.agentDir}/archimedes/drafts/*.json`).map((path) => world.read(path));
  await expect.poll(() => kept().join()).toContain('"queued":["/look"]');
  const route = new URL(page.url()).hash.slice(1);
  await page.goto("about:blank");
  world.server!.kill("SIGKILL");
  await world.stop();
  await world.open(route);
  await expect(world.composer).toHaveValue("/look");
  await expect(page.locator(".composer img")).toHaveCount(1);
});

test("a shell command's output shows as it comes", async ({ world }) => {
  await world.open();
  await world.send("!echo $((6 * 7)); until [ -e go ]; do sleep 0.05; done");
  await expect(world.transcript).toContainText("42");
  world.write("go", "");
});

test("a Pi that is killed is started again on its session, and ends with Studio", async ({ world }) => {
  await world.open();
  world.model.play(call("bash", { command: "echo [$ARCHIMEDES_STUDIO_SOCKET]" }));
  await world.exchange("First", "One.");
  expect(world.model.heard!.Text.trim()).toBe("[]");
  process.kill(piOf(world.server!.pid!), "SIGKILL");
  await world.button("Open it again").click();
  await world.exchange("Second", "Two.");
  expect(world.model.said[0]).toBe("First");

  const pi = piOf(world.server!.pid!);
  await world.page.goto("about:blank");
  await world.stop();
  expect(() => process.kill(pi, 0)).toThrow("ESRCH");
});

test("a reload keeps the gate's mode, and waits for the run", async ({ world }) => {
  await world.open();
  await world.send("/plan ");
  await expect(world.button("Permissions: Plan")).toBeVisible();
  const held = gate();
  world.model.play({ text: "Looking.", ...call("write", { path: "a.txt", content: "" }), until: held.promise });
  await world.send("/tmp is full"); // what looks like a new command has the files read again
  await expect(world.transcript).toContainText("Looking.");
  await world.send("/reload ");
  await expect(world.page.getByText("reload when it has settled")).toBeVisible();
  held.resolve();
  await expect(world.transcript).toContainText("done");
  expect(world.model.heard!.Text).toMatch(/plan mode/i);
});
