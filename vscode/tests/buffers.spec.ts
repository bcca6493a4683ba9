import type { Page } from "@playwright/test";
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, gate, untilFile, type Step } from "../../web/tests/model";
import { expect, test, type Editor } from "./editor";

const edit = (path: string, ...pairs: [string, string][]) =>
  call("edit", { path, edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) });
const bash = (command: string) => call("bash", { command });

async function openChat(editor: Editor, file: string, settings = {}) {
  await editor.open({ "archimedes.ui": "webview", "editor.quickSuggestions": { other: "off" }, ...settings });
  await editor.edit(file);
  await editor.run("Archimedes: Open");
  await editor.chat();
}

async function press(editor: Editor, file: string, ...keys: string[]) {
  await editor.tab(file).click();
  await expect(editor.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`)).toBeVisible();
  for (const key of keys) await editor.page.keyboard.press(key);
}

async function typeAtEnd(editor: Editor, file: string, text: string) {
  await press(editor, file, "Control+End");
  await editor.page.keyboard.type(text);
  await expect(editor.tab(file)).toHaveClass(/dirty/);
}

test("unsaved text is read, edited, asked about and kept", async ({ editor, world }) => {
  const file = "notes.txt";
  const stored = (...lines: string[]) => `\ufeff${lines.join("\r\n")}`;
  world.write(file, stored("one", "two", "three", ""));
  await openChat(editor, file);
  await typeAtEnd(editor, file, "mine");

  world.model.play(call("read", { path: file }), call("grep", { pattern: "mine" }));
  await world.exchange("Look", "Seen.");
  expect(world.model.said).toContainEqual(expect.stringContaining("three\r\nmine"));
  expect(world.model.heard!.Text).toContain("notes.txt:4: mine");
  world.model.play(bash("cat notes.txt"), bash("echo again"));
  await world.exchange("Run", "Ran.");
  expect(world.model.said).toContainEqual(expect.stringMatching(/three\s+The user has unsaved changes to notes.txt/));
  expect(world.model.heard!.Text).not.toContain("unsaved");
  expect(world.read(file)).not.toContain("mine");

  world.model.play(edit(file, ["one", "ONE"], ["mine", "mine, ours"]));
  await world.exchange("Edit", "Edited.");
  await expect(editor.text(file)).toContainText("ONE");
  await expect(editor.tab(file)).not.toHaveClass(/dirty/);
  expect(world.read(file)).toBe(stored("ONE", "two", "three", "mine, ours"));
  await press(editor, file, "Control+z", "Control+s");
  await expect.poll(() => world.read(file)).toBe(stored("one", "two", "three", "mine"));
  await press(editor, file, "Control+y", "Control+s");
  await expect.poll(() => world.read(file)).toContain("ONE");

  await typeAtEnd(editor, file, " later");
  await world.button(/^1 file changed/).click();
  await world.button("Revert notes.txt").click();
  await expect(world.form).toContainText("edited since");
  await world.form.getByText("Leave alone").click();
  await expect(world.form).toBeHidden();
  expect(world.read(file)).not.toContain("later");
  await world.button("Revert notes.txt").click();
  await world.form.getByText("Overwrite", { exact: true }).click();
  await expect(editor.text(file)).not.toContainText("ONE");
  await expect(editor.tab(file)).not.toHaveClass(/dirty/);
  expect(world.read(file)).toBe(stored("one", "two", "three", "mine"));
  await world.send("/rewind-undo");
  await expect(editor.text(file)).toContainText(/ours\slater/);
});

test("changes that land while the person types or saves are merged", async ({ editor, world, page }) => {
  const file = "notes.txt";
  world.write(file, "one\ntwo\nthree\n");
  await openChat(editor, file);
  const typing = gate();
  world.model.play(
    { ...edit(file, ["one", "ONE"]), until: typing.promise },
    bash("sed -i s/two/second/ notes.txt"),
    edit(file, ["three", "third"]),
    { text: "Edited." },
  );
  await world.send("Edit");
  await typeAtEnd(editor, file, "x");
  typing.resolve();
  let typed = "x";
  while (!(await world.transcript.getByText("Edited.").isVisible())) {
    await page.keyboard.type("abcde", { delay: 40 });
    typed += "abcde";
  }
  await page.keyboard.press("Control+s");
  await expect.poll(() => world.read(file)).toBe(`ONE\nsecond\nthird\n${typed}`);

  // VS Code itself would save over a file of the same size without a word.
  await typeAtEnd(editor, file, "!");
  world.model.play(bash("sed -i s/third/THIRD/ notes.txt; touch changed; " + untilFile("saved")), {
    text: "Ran.",
  });
  await world.send("Run");
  await expect.poll(() => existsSync(join(world.project, "changed"))).toBe(true);
  await press(editor, file, "Control+s");
  await expect.poll(() => world.read(file)).toBe(`ONE\nsecond\nTHIRD\n${typed}!`);
  world.write("saved", "");
  await expect(world.transcript).toContainText("Ran.");

  await press(editor, file, "Control+Home");
  await page.keyboard.type("N");
  world.model.play(bash("sed -i s/ONE/first/ notes.txt"));
  await world.exchange("Clash", "Clashed.");
  expect(world.model.heard!.Text).toContain("The user has unsaved changes to lines of notes.txt");
  await expect(editor.notice("The editor has both")).toBeVisible();
  await expect(editor.text(file)).toContainText(/NONE[^]*=======[^]*first/);
  await editor.picture("clash");
});

test("edits and commands meet the saves that VS Code makes as the person types", async ({ editor, world, page }) => {
  const file = "notes.txt";
  const words = ["one", "two", "three", "four", "five", "six"];
  world.write(file, words.join("\n") + "\n");
  await openChat(editor, file, { "files.autoSave": "afterDelay", "files.autoSaveDelay": 100 });
  await press(editor, file, "Control+End", "y");
  await expect.poll(() => world.read(file)).toContain("y");
  const typing = gate();
  const steps = words.map((word, i) => {
    const script = `s/${word}/${word.toUpperCase()}/`;
    const commands = [`sed -i ${script} ${file}`, `text=$(sed ${script} ${file}); printf %s "$text" >${file}`];
    return { ...[edit(file, [word, word.toUpperCase()]), ...commands.map(bash)][i % 3], until: typing.promise };
  });
  world.model.play(...steps, { text: "Edited." });
  await world.send("Go on");
  await press(editor, file, "Control+End");
  typing.resolve();
  let typed = "y";
  while (!(await world.transcript.getByText("Edited.").isVisible())) {
    await page.keyboard.type("ab", { delay: 120 });
    typed += "ab";
  }
  await expect.poll(() => world.read(file)).toBe(`${words.join("\n").toUpperCase()}\n${typed}`);
  await expect(editor.tab(file)).not.toHaveClass(/dirty/);
});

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

test("a file on the command line is sent with its unsaved text", async ({ editor, world }) => {
  world.write("notes.txt", "one\n");
  await editor.open({ "archimedes.args": ["@notes.txt"] });
  await editor.edit("notes.txt");
  await typeAtEnd(editor, "notes.txt", "mine");
  await editor.run("Archimedes: Open");
  await expect.poll(() => world.model.heard?.Text).toContain("one\nmine");
});

test("each new error of an unsaved file is told, and format on save waits for the run's end", async ({
  editor,
  world,
  page,
}) => {
  const file = "sums.ts";
  world.write(file, "export const old = absent;\n// slot\n");
  world.write("closed.ts", "export const closed: string = 1;\n");
  await openChat(editor, file, { "editor.formatOnSave": true, "archimedes.errorsAfterEditWait": 30 });
  await page.locator(".squiggly-error").waitFor({ timeout: 90_000 });
  for (const n of [1, 2, 3]) {
    await typeAtEnd(editor, file, `export let   mine${n}=0;\n`);
    world.model.play(edit(file, [`let   mine${n}=0`, `let   mine${n}=wrong${n}`]));
    await world.exchange("Edit", `Edited ${n}.`);
    expect(world.model.heard!.Text).toMatch(new RegExp(`change:\\nsums.ts:${n + 2}: Cannot find name 'wrong${n}'.$`));
    await expect.poll(() => world.read(file)).toContain(`export let mine${n} = wrong${n};`);
  }
  await typeAtEnd(editor, file, "// more");
  world.model.play(edit(file, ["export const old", "export const young = absent;\nexport const old"]));
  await world.exchange("Repeat", "Repeated.");
  expect(world.model.heard!.Text).toMatch(/change:\nsums.ts:1: Cannot find name 'absent'.$/);

  world.model.play(...["missing.ts", "closed.ts"].map((filePath) => call("vscode_get_diagnostics", { filePath })));
  await world.exchange("Check", "Checked.");
  expect(world.model.said).toContainEqual(expect.stringMatching(/there is no file .*missing\.ts/));
  expect(world.model.heard!.Text).toContain("Type 'number' is not assignable to type 'string'");
  await expect(world.button("Look up problems closed.ts")).toBeVisible();
  await expect(editor.tab("closed.ts")).toBeHidden();
  await editor.edit(file);
  await world.send("/vscode-diagnostics why does Math.PI fail");
  await expect.poll(() => world.model.heard!.Text).toMatch(/^why does Math\.PI fail\n[^]*wrong1/);
});

test("the agent's hunks show in the file, to accept or reject", async ({ editor, world, page }) => {
  const file = "shapes.py";
  const part = (name: string) =>
    `def ${name}(r):\n    """Of a circle."""\n    check(r)\n    return 3 * r # ${name}\n\n\n\n\n`;
  const source = ["area", "girth", "width", "height"].map(part).join("");
  world.write(file, source);
  await editor.open();
  await editor.edit(file);
  await editor.run("Archimedes: Open");
  await expect(editor.terminal).toContainText("project");
  world.model.play(
    edit(
      file,
      ["3 * r # area", "pi * r * r"],
      ["    check(r)\n    return 3 * r # girth", "    return tau * r"],
      ["3 * r # width", "2 * r"],
    ),
    call("write", { path: "new.txt", content: "New\n" }),
  );
  await editor.type("Use pi");
  const lens = (name: string) => page.locator(".codelens-decoration a:visible").filter({ hasText: name });
  await expect(lens("Accept")).toHaveCount(3);
  await expect(editor.terminal).toContainText("done");
  await editor.picture("hunks");

  await lens("Reject").nth(1).click();
  await expect(lens("Accept")).toHaveCount(2);
  expect(world.read(file)).toBe(source.replace("3 * r # area", "pi * r * r").replace("3 * r # width", "2 * r"));
  await lens("Accept").first().click();
  await expect(lens("Accept")).toHaveCount(1);

  await typeAtEnd(editor, file, "# mine");
  await expect(editor.terminal).toContainText("2 files changed +3 -1");
  await press(editor, file, "Control+Home");
  await expect(lens("Accept")).toHaveCount(1);
  await lens("Reject").click();
  await expect(editor.terminal).toContainText("Overwrite changes that were made since?");
  await expect(page.locator(".xterm.focus")).toBeVisible();
  // A form takes no keys in its first moment.
  await expect(async () => {
    await page.keyboard.press("ArrowDown");
    await expect(editor.terminal).toContainText("› Overwrite", { timeout: 2000 });
  }).toPass({ timeout: 30_000 });
  await page.keyboard.press("Enter");
  await expect.poll(() => world.read(file)).toBe(source.replace("3 * r # area", "pi * r * r") + "# mine");
  await expect(lens("Accept")).toHaveCount(0);

  await press(editor, file);
  await editor.edit("new.txt");
  await lens("Reject").click();
  await expect.poll(() => existsSync(join(world.project, "new.txt"))).toBe(false);
});
