import type { Page } from "@playwright/test";
import { execSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, gate, untilFile, type Step } from "../../web/tests/model";
import { pi, root } from "../../web/tests/paths";
import { expect, test, type Editor } from "./editor";
import { bash, edit, openChat, press, typeAtEnd } from "./typing";

/**
 * Returns what holds back all that the window sends to VS Code's server, from the first message that fits. It is for
 * a window that has started: one that starts under routeWebSocket now and then never hears from its server again.
 */
async function slowLine(page: Page) {
  let pass: (message: string) => Promise<void> | undefined = () => undefined;
  await page.exposeFunction("pass", (message: string) => pass(message));
  await page.evaluate(() => {
    const { send } = WebSocket.prototype;
    const { pass } = window as unknown as { pass: (message: string) => Promise<void> };
    let queue = Promise.resolve();
    WebSocket.prototype.send = function (data: Uint8Array<ArrayBuffer>) {
      const passed = pass(new TextDecoder().decode(data));
      queue = queue.then(() => passed).then(() => send.call(this, data));
    };
  });
  return async (fits: (message: string) => boolean, meanwhile: () => unknown) => {
    const line = gate();
    let held = false;
    pass = (message) => {
      held ||= fits(message);
      return held ? line.promise : undefined;
    };
    await page.keyboard.press("Control+s");
    await expect.poll(() => held).toBe(true);
    await meanwhile();
    line.resolve();
  };
}

const isWrite = (message: string) => /remoteFilesystem.*(writeFile|open).*notes\.txt/s.test(message);

/** A write that waits for the save cannot be told from one that is late. */
async function atMostASecond(page: Page, isWritten: () => boolean) {
  for (let tries = 0; tries < 20 && !isWritten(); tries++) await page.waitForTimeout(50);
}

/** Is ready to write once it has made the file "ready", and then waits for "go". */
const paused = `touch ready; ${untilFile("go")}`;
const inPlace = `text=$(sed s/one/ONE/ notes.txt); ${paused}; echo "$text" >notes.txt; touch written`;

/**
 * Lets the agent's step go on when VS Code has checked the file and is about to write it. An extension that is frozen
 * meanwhile cannot come by the agent's version through luck.
 */
async function crossSave(editor: Editor, step: Step, { frozen, hangs = false }: { frozen: boolean; hangs?: boolean }) {
  const { world, page } = editor;
  const has = (name: string) => existsSync(join(world.project, name));
  world.write("notes.txt", "one\ntwo\n");
  await openChat(editor, "notes.txt", { "archimedes.permission.mode": "FullAccess" });
  const saveSlowly = await slowLine(page);
  world.model.play(step, { text: "Changed." });
  await world.send("Change it");
  await expect.poll(() => has("ready")).toBe(true);
  await typeAtEnd(editor, "notes.txt", "mine");
  const extensionHost = Number(readFileSync(`/proc/${editor.processes()[0].pid}/stat`, "utf8").split(" ")[3]);
  await saveSlowly(isWrite, async () => {
    if (frozen) process.kill(extensionHost, "SIGSTOP");
    world.write("go", "");
    if (hangs) await expect.poll(() => has("written")).toBe(true);
    else await atMostASecond(page, () => has("written"));
  });
  await expect.poll(() => world.read("notes.txt")).toContain("mine");
  process.kill(extensionHost, "SIGCONT");
  await expect(world.transcript).toContainText("Changed.");
}

for (const [name, command, frozen] of [
  ["writes in place", inPlace, true],
  ["writes unwatched", `# unwatched\n${inPlace}`, true],
  ["renames", `sed s/one/ONE/ notes.txt >next; ${paused}; mv next notes.txt; touch written`, false],
] as const) {
  test(`a save and a command that ${name} at the same time both survive`, async ({ editor, world }) => {
    await crossSave(editor, bash(command), { frozen });
    await expect.poll(() => world.read("notes.txt")).toBe("ONE\ntwo\nmine");
    await expect(editor.text("notes.txt")).toContainText(/ONE.*mine/);
    await expect(editor.tab("notes.txt")).not.toHaveClass(/dirty/);
  });
}

test("a save and an MCP server's edit at the same time both survive", async ({ editor, world }) => {
  const server = join(root, ".tools/mcp/node_modules/.bin/mcp-server-filesystem");
  const delay = `while read -r line; do case $line in *tools/call*) ${paused};; esac; printf '%s\\n' "$line"; done`;
  const files = { command: "sh", args: ["-c", `${delay} | ${process.execPath} ${server} .`] };
  world.write(join(world.agentDir, "mcp.json"), { mcpServers: { files } });
  const args = { path: join(world.project, "notes.txt"), edits: [{ oldText: "one", newText: "ONE" }] };
  await crossSave(editor, call("mcp", { server: "files", tool: "edit_file", args }), { frozen: true });
  await expectSaved(editor, "ONE\ntwo\nmine");
  await expect(editor.text("notes.txt")).toContainText(/ONE.*mine/);
});

test("an edit of Pi's waits for a save that is under way", async ({ editor, world, page }) => {
  const program = world.write("../bin/pi", `#!/bin/sh\nexec ${process.execPath} ${pi} "$@"\n`);
  chmodSync(program, 0o755);
  world.write("notes.txt", "one\ntwo\n");
  await openChat(editor, "notes.txt", { "archimedes.path": program });
  const saveSlowly = await slowLine(page);
  const saving = gate();
  world.model.play({ ...edit("notes.txt", ["one", "ONE"]), until: saving.promise }, { text: "Changed." });
  await world.send("Change it");
  await expect.poll(() => world.model.requests.at(-1)?.System).toContain("inside pi");
  await typeAtEnd(editor, "notes.txt", "mine");
  await saveSlowly(isWrite, async () => {
    saving.resolve();
    await atMostASecond(page, () => world.read("notes.txt").includes("ONE"));
    expect(world.read("notes.txt")).not.toContain("ONE");
  });
  await expect(world.transcript).toContainText("Changed.");
  await expectSaved(editor, "ONE\ntwo\nmine");
});

test("a save survives a command that found the file empty in the middle of it", async ({ editor, world }) => {
  await crossSave(editor, bash(`${paused}; sed s/one/ONE/ /dev/null >notes.txt; touch written`), { frozen: false });
  await expect.poll(() => world.read("notes.txt")).toBe("one\ntwo\nmine");
});

test("a command waits for a save that is under way, even unwatched", async ({ editor, world, page }) => {
  world.write("notes.txt", "one\ntwo\n");
  await openChat(editor, "notes.txt", { "archimedes.permission.mode": "FullAccess" });
  const saveSlowly = await slowLine(page);
  const saving = gate();
  world.model.play(
    { ...bash("# unwatched\nsed -i s/one/ONE/ notes.txt"), until: saving.promise },
    { text: "Changed." },
  );
  await world.send("Change it");
  await typeAtEnd(editor, "notes.txt", "mine");
  await saveSlowly(isWrite, async () => {
    saving.resolve();
    await atMostASecond(page, () => world.read("notes.txt").includes("ONE"));
  });
  await expect(world.transcript).toContainText("Changed.");
  expect(world.read("notes.txt")).toBe("ONE\ntwo\nmine");
});

test("a command goes on if the editor hangs in a save, and is told of that save", async ({ editor, world }) => {
  await crossSave(editor, bash(`# unwatched\n${inPlace}`), { frozen: true, hangs: true });
  expect(world.model.heard!.Text).toContain("The user saved notes.txt while your call or job ran");
  await expect(world.transcript).toContainText("The user saved notes.txt");
});

/** Returns once the command has made the file "ready". */
async function startCommand(editor: Editor, command: string, settings = {}) {
  const { world } = editor;
  world.write("notes.txt", "one\ntwo\n");
  await openChat(editor, "notes.txt", { "archimedes.permission.mode": "FullAccess", ...settings });
  world.model.play(bash(command), { text: "Changed." });
  await world.send("Change it");
  await expect.poll(() => existsSync(join(world.project, "ready"))).toBe(true);
}

async function expectSaved(editor: Editor, text: string) {
  await expect.poll(() => editor.world.read("notes.txt")).toBe(text);
  await expect(editor.tab("notes.txt")).not.toHaveClass(/dirty/);
  await expect(editor.notice("Failed to save")).toBeHidden();
}

test("a save waits for a slow writer to close the file", async ({ editor, world }) => {
  await startCommand(editor, `${paused}; { echo ONE; ${untilFile("end")}; echo two; } >notes.txt`);
  await typeAtEnd(editor, "notes.txt", "mine");
  world.write("go", "");
  await expect.poll(() => world.read("notes.txt")).toBe("ONE\n");
  await press(editor, "notes.txt", "Control+s");
  await expect(editor.notice("Failed to save")).toBeVisible();
  expect(world.read("notes.txt")).toBe("ONE\n");
  await expect(editor.text("notes.txt")).toContainText(/one.*two.*mine/);
  world.write("end", "");
  await expectSaved(editor, "ONE\ntwo\nmine");
  await expect(world.transcript).toContainText("Changed.");
  expect(world.model.heard!.Text).not.toContain("The user saved");
});

test("auto save waits for a slow writer whose first half the editor has loaded", async ({ editor, world, page }) => {
  const command = `# unwatched\n{ printf 'ONE\\ntwo\\n'; ${paused}; echo three; } >notes.txt; cp notes.txt copy`;
  await startCommand(editor, command, { "files.autoSave": "afterDelay", "files.autoSaveDelay": 100 });
  await expect(editor.text("notes.txt")).toContainText("ONE");
  await press(editor, "notes.txt", "Control+Home");
  await page.keyboard.insertText("mine\n");
  await expect(editor.notice("Failed to save")).toBeVisible();
  world.write("go", "");
  await expectSaved(editor, "mine\nONE\ntwo\nthree\n");
  await expect(world.transcript).toContainText("Changed.");
  expect(world.read("copy")).toMatch(/^(mine\n)?ONE\ntwo\nthree\n$/);
});

test("an edit of unsaved text waits for a slow writer", async ({ editor, world }) => {
  world.write("notes.txt", "one\ntwo\n");
  await openChat(editor, "notes.txt", { "archimedes.permission.mode": "FullAccess" });
  await typeAtEnd(editor, "notes.txt", "mine");
  const slowly = `{ echo ONE; touch half; sleep 2; echo two; } >notes.txt & ${untilFile("half")}`;
  world.model.play(bash(slowly), edit("notes.txt", ["two\nmine", "TWO\nmine"]));
  await world.exchange("Edit", "Edited.");
  await expectSaved(editor, "ONE\nTWO\nmine");
});

test("a job that appends to a file does not keep it from being saved", async ({ editor, world, page }) => {
  await startCommand(editor, `{ ${paused}; echo three; ${untilFile("end")}; echo four; } >>notes.txt`);
  await press(editor, "notes.txt", "Control+Home");
  await page.keyboard.insertText("mine\n");
  world.write("go", "");
  await expect.poll(() => world.read("notes.txt")).toContain("three");
  await page.keyboard.press("Control+s");
  await expectSaved(editor, "mine\none\ntwo\nthree\n");
  world.write("end", "");
  await expectSaved(editor, "mine\none\ntwo\nthree\nfour\n");
});

for (const [kind, mark] of [
  ["a watched", ""],
  ["an unwatched", "# unwatched\n"],
]) {
  test(`saves survive ${kind} command that read the file long before`, async ({ editor, world, page }) => {
    const slowly = `{ echo "$text" | head -n 1; ${untilFile("end")}; echo "$text" | tail -n 1; } >notes.txt`;
    await startCommand(editor, `${mark}text=$(sed s/one/ONE/ notes.txt); ${paused}; ${slowly}`);
    for (const word of ["my", " own"]) {
      await typeAtEnd(editor, "notes.txt", word);
      await page.keyboard.press("Control+s");
      await expect.poll(() => world.read("notes.txt")).toContain(word);
      await page.waitForTimeout(3000); // the age of a save is what is tested
    }
    world.write("go", "");
    await expect(editor.text("notes.txt")).toContainText("ONE");
    world.write("end", "");
    await expectSaved(editor, "ONE\ntwo\nmy own");
    await expect(world.transcript).toContainText("Changed.");
    expect(world.model.heard!.Text).not.toContain("The user saved");
  });
}

test("a save is merged back into a file whose tab is hidden", async ({ editor, world, page }) => {
  world.write("other.txt", "");
  await startCommand(editor, `# unwatched\n${inPlace}`);
  await typeAtEnd(editor, "notes.txt", "mine");
  await page.keyboard.press("Control+s");
  await expectSaved(editor, "one\ntwo\nmine");
  await editor.edit("other.txt");
  await page.waitForTimeout(2500); // the age of a save is what is tested
  world.write("go", "");
  const notice = editor.notice("notes.txt was overwritten without changes that you had saved");
  await expect(notice).toBeVisible();
  await expectSaved(editor, "ONE\ntwo\nmine");
  await editor.tab("Change it").click();
  await notice.getByRole("button", { name: "Show the File" }).click();
  await expect(editor.text("notes.txt")).toContainText(/ONE.*mine/);
  await expect(editor.tab("Change it")).toHaveAttribute("aria-selected", "true"); // the file does not cover the chat
});

test("a save survives a command that writes back what it read, unchanged", async ({ editor, world, page }) => {
  await startCommand(editor, `cp notes.txt copy; ${paused}; cp copy notes.txt`);
  await typeAtEnd(editor, "notes.txt", "mine");
  await page.keyboard.press("Control+s");
  await expectSaved(editor, "one\ntwo\nmine");
  world.write("go", "");
  await expect(world.transcript).toContainText("Changed.");
  await expectSaved(editor, "one\ntwo\nmine");
});

test("the person's own git and restores stand while an unwatched command runs", async ({ editor, world, page }) => {
  await startCommand(editor, `# unwatched\n${paused}`);
  const git = (line: string) =>
    execSync(`git -c user.name=T -c user.email=t@example.com ${line}`, { cwd: world.project, env: world.env });
  const save = async (word: string) => {
    await typeAtEnd(editor, "notes.txt", word);
    await page.keyboard.press("Control+s");
    await expect.poll(() => world.read("notes.txt")).toContain(word);
  };
  for (const line of ["init -q", "add notes.txt", "commit -qm first"]) git(line);
  await save("my long line");
  await save("!");
  git("stash");
  await expect(editor.text("notes.txt")).not.toContainText("my long line");
  await expectSaved(editor, "one\ntwo\n");
  git("stash pop");
  await expect(editor.text("notes.txt")).toContainText("my long line!");
  await expectSaved(editor, "one\ntwo\nmy long line!");

  await save("?");
  await page.waitForTimeout(2500); // the age of a save is what is tested
  world.write("notes.txt", "one\ntwo\nmy long line!");
  await expect(page.getByText("notes.txt went back to an earlier version").first()).toBeVisible();
  await press(editor, "notes.txt", "Control+z");
  await expect(editor.text("notes.txt")).toContainText("my long line!?");
  world.write("go", "");
});

test("a write that cannot be paused survives a save, whether VS Code refuses that or not", async ({
  editor,
  world,
  page,
}) => {
  await startCommand(editor, `# unwatched\n${paused}`); // the test writes, as the server of a tool would
  const saveSlowly = await slowLine(page);
  const replace = (old: string, text: string) => async () => {
    world.write("notes.txt", world.read("notes.txt").replace(old, text));
    await page.waitForTimeout(300); // nothing shows that the extension has seen it
  };
  await typeAtEnd(editor, "notes.txt", "mine");
  await saveSlowly(isWrite, replace("one", "ONE"));
  await expectSaved(editor, "ONE\ntwo\nmine");

  await typeAtEnd(editor, "notes.txt", " too");
  await saveSlowly((message) => /remoteFilesystem.*stat.*notes\.txt/s.test(message), replace("two", "second"));
  await expectSaved(editor, "ONE\nsecond\nmine too");
});

test("nothing is lost that is written or typed in the middle of a save", async ({ editor, world, page }) => {
  const file = "notes.txt";
  world.write(file, "one\ntwo\nsix\n");
  await openChat(editor, file);
  const saveSlowly = await slowLine(page);
  await world.exchange("Hello", "Hi.");
  const capitalize = (word: string) => world.write(file, world.read(file).replace(word, word.toUpperCase()));

  await typeAtEnd(editor, file, "b ");
  await saveSlowly(
    () => world.read(file).endsWith("b "),
    async () => {
      await page.keyboard.type("c ");
      capitalize("two");
    },
  );
  await expect(editor.text(file)).toContainText("TWO");
  await page.keyboard.press("Control+s");
  await expect.poll(() => world.read(file)).toBe("one\nTWO\nsix\nb c ");
  await expect(editor.tab(file)).not.toHaveClass(/dirty/);

  await typeAtEnd(editor, file, "d ");
  await saveSlowly(
    () => world.read(file).endsWith("d "),
    () => page.keyboard.type("last"),
  );
  world.model.play(call("read", { path: file }), edit(file, ["last", "LAST"]));
  await world.exchange("Edit", "Edited.");
  expect(world.model.said).toContainEqual(expect.stringContaining("d last"));
  await expect.poll(() => world.read(file)).toBe("one\nTWO\nsix\nb c d LAST");
});
