import { once } from "node:events";
import { statSync } from "node:fs";
import { request } from "node:http";
import { createServer, type AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { call } from "../../web/tests/model";
import { expect, test, type Editor } from "./editor";

const source = `interface Shape { area(): number }
export class Circle implements Shape { area() { return 3 } }
export const shape: Shape = new Circle();
export const   size=shape.aera();
`;

const at = (line: number, character: number) => ({ line, character });

/** Opens a terminal, and calls the bridge as its program does. */
async function connect(editor: Editor) {
  await editor.run("Archimedes: Open");
  await expect(editor.terminal).toContainText("project");
  const [{ env }] = editor.processes();
  const post = async (body: string, token = env.PI_VSCODE_BRIDGE_TOKEN, path = "/rpc") => {
    const headers = token ? { "x-pi-vscode-authorization": token } : {};
    const socketPath = env.PI_VSCODE_BRIDGE_SOCKET || undefined;
    const sent = request((env.PI_VSCODE_BRIDGE_URL || "http://localhost") + path, {
      method: "POST",
      headers,
      socketPath,
    });
    const [response] = await once(sent.end(body), "response");
    return { status: response.statusCode, ...((await json(response)) as { result; error }) };
  };
  const ask = async (method: string, params = {}) => {
    const { result, error } = await post(JSON.stringify({ method, params }));
    expect(error, method).toBeUndefined();
    return result;
  };
  return { env, post, ask };
}

test("the bridge serves each method on a socket, and refuses what it must @smoke", async ({ editor, world }) => {
  const filePath = world.write("shape.ts", source);
  await editor.open({ "archimedes.bridgeSocket": "~/sockets/{windowId}.sock" });
  const { env, post, ask } = await connect(editor);
  expect(env.PI_VSCODE_BRIDGE_SOCKET).toMatch(/\/sockets\/\w{8}\.sock$/);
  expect(statSync(env.PI_VSCODE_BRIDGE_SOCKET).mode & 0o777).toBe(0o600);

  const status = JSON.stringify({ method: "getStatus" });
  const refusals = [
    await post(status, ""),
    await post(status, "x".repeat(36)),
    await post(status, undefined, "/other"),
    await post("{"),
    await post('{"method":"constructor"}'),
    await post('{"method":"getHover","params":{"filePath":"shape.ts"}}'),
    await post(status.padEnd((4 << 20) + 1)),
    await post('{"method":"openFile","params":{"filePath":"absent.ts"}}'),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([401, 401, 404, 400, 400, 400, 413, 500]);
  expect(await post(status.padEnd(4 << 20))).toEqual({ status: 200, result: {} });

  const selection = { start: at(0, 10), end: at(0, 15) };
  await ask("openFile", { filePath: "shape.ts", selection });
  await expect.poll(() => ask("getStatus"), { timeout: 90_000 }).toMatchObject({ filePath, errors: 1, selection });
  for (const method of ["getCurrentSelection", "getLatestSelection"])
    expect(await ask(method)).toMatchObject({ text: "Shape", isEmpty: false, languageId: "typescript", ...selection });
  expect(await ask("getEditorState")).toMatchObject({
    activeEditor: { filePath },
    openEditors: await ask("getOpenEditors"),
    workspaceFolders: await ask("getWorkspaceFolders"),
  });
  expect(await ask("getEditorState")).toMatchObject({
    openEditors: [{ filePath }],
    workspaceFolders: [{ name: "project" }],
  });
  expect(await ask("getDiagnostics")).toMatchObject([
    { filePath, diagnostics: [{ severityLabel: "error", source: "ts" }] },
  ]);

  const lines = async (method: string, position) =>
    (await ask(method, { filePath, position })).map(({ range }) => range.start.line);
  expect(await lines("getDefinitions", at(3, 21))).toEqual([2]);
  expect(await lines("getTypeDefinitions", at(3, 21))).toEqual([0]);
  expect(await lines("getImplementations", at(0, 11))).toContain(1);
  expect(await lines("getReferences", at(0, 11))).toEqual([0, 1, 2]);
  expect(await lines("getDeclarations", at(3, 21))).toEqual([]); // TypeScript has no such provider
  expect((await ask("getHover", { filePath, position: at(3, 21) }))[0].contents[0]).toContain("const shape: Shape");
  expect(await ask("getDocumentSymbols", { filePath })).toContainEqual(
    expect.objectContaining({ name: "Circle", kind: "Class" }),
  );
  expect(await ask("getWorkspaceSymbols", { query: "Circle" })).toMatchObject([{ name: "Circle", filePath }]);

  await ask("applyWorkspaceEdit", {
    edits: [{ filePath, range: { start: at(3, 26), end: at(3, 30) }, newText: "areaa" }],
  });
  let fix;
  await expect(async () => {
    const actions = await ask("getCodeActions", { filePath, start: at(3, 27), end: at(3, 27) });
    expect((fix = actions.find(({ title }) => title === "Change spelling to 'area'"))).toBeDefined();
  }).toPass();
  expect(await ask("executeCodeAction", { actionId: fix.id })).toEqual({ applied: true });
  await ask("formatRange", { filePath, selection: { start: at(3, 0), end: at(4, 0) } });
  expect(await ask("checkDocumentDirty", { filePath })).toMatchObject({ isDirty: true });
  expect(await ask("saveDocument", { filePath })).toMatchObject({ isDirty: false });
  expect(world.read(filePath)).toContain("export const size = shape.area();");
  expect(await ask("formatDocument", { filePath: world.write("tight.ts", "let a=1") })).toMatchObject({ edits: 2 });

  expect(await ask("getNotifications")).toContainEqual(expect.objectContaining({ type: "document_saved", filePath }));
  await ask("clearNotifications");
  expect(await ask("getNotifications")).not.toContainEqual(expect.objectContaining({ type: "document_saved" }));
  await ask("showNotification", { message: "Hello [there](command:workbench.action.quit)", type: "warning" });
  await expect(editor.notice("Hello")).toBeVisible();
  await expect(editor.notice("Hello").getByRole("link")).toHaveCount(0);
});

test("a fixed port is used once it is free, and a huge result is capped", async ({ editor, world }) => {
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  const { port } = taken.address() as AddressInfo;
  world.write("many.ts", Array.from({ length: 400 }, (_, i) => `export const n${i}: string = ${i};\n`).join(""));
  await editor.open({
    "archimedes.bridgeSocket": String(port),
    "archimedes.statusBar": false,
    "archimedes.errorsAfterEdit": false,
  });
  expect((await connect(editor)).env.PI_VSCODE_BRIDGE_URL).not.toContain(`:${port}`);
  await expect(editor.notice("takes a free port")).toBeVisible();
  await editor.type("/quit");
  await expect.poll(() => editor.processes()).toEqual([]);
  taken.close();

  await editor.reload();
  await editor.edit("many.ts");
  const { env, ask } = await connect(editor);
  expect(env.PI_VSCODE_BRIDGE_URL).toBe(`http://127.0.0.1:${port}`);
  await expect.poll(() => ask("getStatus"), { timeout: 90_000 }).toMatchObject({ errors: 400 });
  await expect(editor.terminal).not.toContainText("many.ts");
  world.model.play(
    call("vscode_get_diagnostics"),
    call("edit", { path: "many.ts", edits: [{ oldText: "= 399", newText: "= absent" }] }),
    { text: "Finished." },
  );
  await editor.type("Check");
  await expect(editor.terminal).toContainText("Finished.");
  const capped = world.model.said.find((text) => text.includes("truncated"))!;
  expect(JSON.parse(capped)).toMatchObject({
    truncated: true,
    originalLines: 1,
    resultJsonPrefix: expect.stringMatching(/^\[\{"filePath"/),
  });
  expect(capped.length).toBeLessThan(50 << 10);
  expect(world.model.heard!.Text).not.toContain("VS Code reports");
});
