import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { call } from "../../web/tests/model";
import { pi } from "../../web/tests/paths";
import { expect, test } from "./editor";

test("with Pi as the program, the terminal and the chat have the plugins and the bridge", async ({ editor, world }) => {
  // Real Pi, but for the update, which would change it for every other test. A login shell's Node may be too old.
  const script = `#!/bin/sh\n[ "$1" = update ] && exec touch ~/updated\nexec ${process.execPath} ${pi} "$@"\n`;
  const wrapper = world.write("../bin/pi", script);
  chmodSync(wrapper, 0o755);
  world.write("a.json", "{ oops }\n");
  await editor.open({ "archimedes.path": wrapper });
  await editor.edit("a.json");
  await editor.run("Archimedes: Open");
  await expect(editor.terminal).toContainText("a.json:1:1 json ✗", { timeout: 90_000 });
  world.model.play(call("bash", { command: "echo [$PI_VSCODE_BRIDGE_TOKEN]" }), call("vscode_get_diagnostics"), {
    text: "Seen.",
  });
  await editor.type("look"); // Playwright types capitals without Shift, which Pi's keyboard protocol goes by
  await expect(editor.terminal).toContainText("Seen.");
  expect(world.model.requests[0].System).toContain("inside pi");
  expect(world.model.said[2].trim()).toBe("[]");
  expect(world.model.heard!.Text).toContain("doublequoted");

  await editor.run("Archimedes: Open in Sidebar");
  await editor.chat();
  await world.send("/vscode-diagnostics a.json why?");
  await expect(world.transcript).toContainText("done");
  expect(world.model.requests.at(-1)!.System).toContain("inside pi");
  expect(world.model.heard!.Text).toContain("doublequoted");

  await editor.run("Archimedes: Upgrade");
  await expect.poll(() => existsSync(join(world.home, "updated"))).toBe(true);
});
