import { execFileSync } from "node:child_process";
import { call, gate } from "./model";
import { expect, picture, test } from "./world";

const piOf = (studio: number) => Number(execFileSync("pgrep", ["-P", String(studio)]));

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

test("a queued message comes back with its image, and the others stay", async ({ world, page }) => {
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
  await expect(world.composer).toHaveValue("Look");
  await expect(page.locator(".composer img")).toHaveCount(1);
  held.resolve();
  await expect.poll(() => world.model.said).toEqual(["Begin", "Working on it.", "Then this"]);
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
