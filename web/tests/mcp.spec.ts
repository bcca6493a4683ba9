import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { inspect } from "./inspect";
import { call } from "./model";
import { root } from "./paths";
import { expect, test, type World } from "./world";

const packages = join(root, ".tools/mcp/node_modules");
const configure = (world: World, mcpServers) => world.write(join(world.agentDir, "mcp.json"), { mcpServers });

test("the drawer shows how servers stand, and reconnects them", async ({ world, page }) => {
  const everything = join(packages, ".bin/mcp-server-everything");
  configure(world, {
    everything: { command: everything, description: "The reference server" },
    late: { command: "sh", args: ["late.sh"] },
  });
  world.model.play(call("mcp", { server: "everything", tool: "echo", args: { message: "<i>hello</i>" } }));
  await world.open();
  await world.exchange("Echo", "Echoed.");
  await world.button(/^MCP everything\/echo/).click();
  await expect(world.transcript).toContainText("Echo: <i>hello</i>");

  await world.button(/^MCP servers/).click();
  const [first, late] = ["everything", "late"].map((name) => page.getByRole("region", { name }));
  await expect(first.getByRole("status").first()).toHaveText("Connected");
  await world.button("Reconnect", late).click();
  await expect(late).toContainText(/Failed.*late\.sh/s);
  await inspect(page, "mcp-drawer");
  world.write("late.sh", `exec ${everything}`);
  await world.button("Reconnect", late).click();
  await expect(late.getByRole("status").first()).toHaveText("Connected");
  await late.getByRole("switch", { name: "Enabled" }).click();
  await expect(late).toContainText("Disabled");

  await world.button(/tools$/, first).click();
  const declared = first.getByRole("switch", { name: "Always show echo to the model" });
  const before = await declared.isChecked();
  await declared.click();
  await expect(declared).toBeChecked({ checked: !before });
  await inspect(page, "mcp-tools");
  await page.keyboard.press("Escape");
  await world.exchange("Again", "Seen.");
  expect(world.model.requests.at(-1)!.Tools!.includes("everything_echo")).toBe(!before);
});

test("a server outlives another chat that used it", async ({ world, page }) => {
  configure(world, { everything: { command: join(packages, ".bin/mcp-server-everything") } });
  const echo = call("mcp", { server: "everything", tool: "echo", args: { message: "hello" } });
  await world.open();
  world.model.play(echo);
  await world.exchange("First", "One.");
  await world.send("/new");
  await expect(world.transcript).not.toContainText("One.");
  world.model.play(echo);
  await world.exchange("Second", "Two.");

  const listed = page.getByRole("listitem").filter({ hasText: "First" });
  await world.button("Actions for First").click();
  await page.getByRole("option", { name: "Close" }).click();
  await expect(listed.getByRole("img", { name: "Idle" })).toBeHidden();
  world.model.play(echo);
  await world.exchange("Third", "Three.");
  expect(world.model.heard?.Text).toBe("Echo: hello");
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** An unlocked GNOME Keyring, on a bus of its own that starts no services. */
async function startKeyring(world: World) {
  const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = `<busconfig><type>session</type><listen>${world.env.DBUS_SESSION_BUS_ADDRESS}</listen><policy context="default">${policy}</policy></busconfig>`;
  const bus = world.spawn("dbus-daemon", [
    "--nofork",
    "--print-address",
    "--config-file",
    world.write("../bus", config),
  ]);
  await once(bus.stdout, "data");
  world.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"]).stdin.end("password");
  const store = () => {
    const tool = world.spawn("secret-tool", ["store", "--label", "ready", "service", "test"]);
    tool.stdin.on("error", () => {}).end("yes");
    return once(tool, "exit");
  };
  await expect.poll(store).toEqual([0, null]);
}

test("a person signs in to the SDK's example server", async ({ world, page, context }) => {
  await startKeyring(world);
  world.env.SSH_CONNECTION = "somewhere"; // so Go opens no browser
  const ports = { MCP_PORT: await freePort(), MCP_AUTH_PORT: await freePort() };
  const example = join(packages, "@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js");
  let printed = "";
  world.spawn(process.execPath, [example, "--oauth"], ports).stdout.on("data", (data) => (printed += data));
  await expect.poll(() => printed.match(/listening/g)?.length).toBe(2);
  configure(world, { docs: { url: `http://localhost:${ports.MCP_PORT}/mcp` } });

  await world.open();
  await world.send("/mcp");
  const docs = page.getByRole("region", { name: "docs", exact: true });
  await world.button("Reconnect").click();
  await expect(docs).toContainText("Needs sign-in");
  await world.button("Sign in").click();
  await expect(world.form).toContainText("/authorize");
  await inspect(page, "mcp-sign-in");
  const opened = context.waitForEvent("page");
  await world.button("Open the link").click();
  await expect(docs.getByRole("status").first()).toHaveText("Connected");
  await (await opened).close();
  await expect(world.form).toBeHidden();
  await world.button("Sign out").click();
  await expect(docs).toContainText("Signed out of docs.");
});
