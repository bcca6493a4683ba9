import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { inspect } from "./inspect";
import { archimedes } from "./paths";
import { expect, test } from "./world";

const upgrade = {
  Connection: "Upgrade",
  Upgrade: "websocket",
  "Sec-WebSocket-Version": "13",
  "Sec-WebSocket-Key": btoa("sixteen letters."),
};

async function ask(link, path, headers = {}) {
  const request = get(new URL(path, link), { headers });
  const [response] = await Promise.race([once(request, "response"), once(request, "upgrade")]);
  response.socket.destroy();
  return response;
}

test("the server needs the token, its own name and its own origin", async ({ world }) => {
  await world.start();
  const { hostname, port, origin, hash } = new URL(world.link);
  expect(hostname).toBe("127.0.0.1");
  const offered = (token) => ({ ...upgrade, Origin: origin, "Sec-WebSocket-Protocol": `archimedes, ${token}` });
  const good = offered(hash.replace("#token=", ""));
  const status = async (path, headers) => (await ask(world.link, path, headers)).statusCode;

  expect(await status("/socket", good)).toBe(101);
  expect(await status("/socket", upgrade)).toBe(401);
  expect(await status("/socket", offered("wrong"))).toBe(401);
  expect(await status("/socket", { ...good, Origin: "http://127.0.0.1:1" })).toBe(403);
  expect(await status("/socket", { ...good, Origin: "null" })).toBe(403);
  expect(await status("/", { Host: `rebound.example:${port}` })).toBe(403);
  expect(await status("/", { Host: `localhost:${port}` })).toBe(200);
  expect(await status("/assets/none.js", {})).toBe(404);
});

test("a page without the token shows nothing, and runs no inline script", async ({ world, page }) => {
  await world.start();
  await page.goto(new URL(world.link).origin);
  await expect(page.getByText("This page needs Studio's link")).toBeVisible();
  await inspect(page, "locked");
  await page.evaluate(() =>
    document.body.insertAdjacentHTML("beforeend", `<img src="data:," onerror="document.title='ran'">`),
  );
  await expect.poll(() => world.complaints.join()).toContain("Content Security Policy");
  await expect(page).toHaveTitle("Archimedes");

  await world.open();
  await expect(world.composer).toBeVisible();
  expect(page.url()).not.toContain("token");
  world.complaints = world.complaints.filter((complaint) => !/WebSocket|Content Security Policy/.test(complaint));
});

test("the browser is opened on a private file, so the token is in no argument", async ({ world, page }) => {
  const opened = join(world.home, "opened");
  chmodSync(
    world.write("../bin/xdg-open", `#!/bin/sh\necho "$@" >${opened}.new && mv ${opened}.new ${opened}\n`),
    0o755,
  );
  const env = { ...world.env, PATH: `${world.home}/bin:${world.env.PATH}` };
  world.server = spawn(archimedes, ["studio"], { cwd: world.project, env, stdio: "ignore" });
  await expect.poll(() => existsSync(opened)).toBe(true);
  const address = readFileSync(opened, "utf8").trim();
  expect(address).toMatch(/^file:.*open\.html$/);
  expect(statSync(new URL(address)).mode & 0o077).toBe(0);

  await page.goto(address, { waitUntil: "commit" });
  await expect(world.composer).toBeVisible();
  expect(world.complaints.splice(0)).toEqual([address]);
  await world.stop();
  expect(existsSync(new URL(address))).toBe(false);
});

test("the first load has under 250 KB of compressed script", async ({ world, page }) => {
  const sizes: Promise<number>[] = [];
  page.on("requestfinished", (request) => {
    if (request.url().endsWith(".js")) sizes.push(request.sizes().then((sizes) => sizes.responseBodySize));
  });
  await world.open();
  await world.exchange("hello", "Hello **there**.");
  const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
  test.info().annotations.push({ type: "bytes", description: String(total) });
  expect(total).toBeGreaterThan(10_000);
  expect(total).toBeLessThan(250_000);
});
