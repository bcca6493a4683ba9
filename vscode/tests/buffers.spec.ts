import { existsSync } from "node:fs";
import { join } from "node:path";
import { call, gate, untilFile } from "../../web/tests/model";
import { expect, test } from "./editor";
import { bash, edit, openChat, press, typeAtEnd } from "./typing";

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

test("the model is told when it moves a file from under unsaved text", async ({ editor, world }) => {
  const file = "notes.txt";
  world.write(file, "one\n");
  await openChat(editor, file);
  await typeAtEnd(editor, file, "mine");
  world.model.play(bash("true"), bash("mv notes.txt moved.txt"));
  await world.exchange("Move", "Moved.");
  expect(world.model.heard!.Text).toContain("notes.txt is gone from the disk, but the user has unsaved changes");
  world.model.play(bash("true"));
  await world.exchange("Again", "Ran.");
  expect(world.model.heard!.Text).not.toContain("unsaved");

  // It can follow the advice, and then both changes survive.
  world.model.play(bash("sed s/one/ONE/ moved.txt > notes.txt"), call("read", { path: file }));
  await world.exchange("Put it back", "Restored.");
  expect(world.model.heard!.Text).toContain("ONE\nmine");
  await press(editor, file, "Control+s");
  await expect.poll(() => world.read(file)).toBe("ONE\nmine");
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
