import { execSync } from "node:child_process";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { inspect } from "./inspect";
import { call } from "./model";
import { expect, test } from "./world";

test("a page, a look-up, an edit's errors and a review have cards", async ({ world, page }) => {
  const site = createServer((_, response) => response.end("<title>Carts</title><h1>Totals</h1>"));
  await new Promise<void>((listening) => site.listen(0, "127.0.0.1", listening).unref());
  const server = ["/usr/bin/python3", resolve("e2e/testdata/language-server.py"), "pull"];
  world.settings({ languageServers: { toy: { command: server, extensions: [".toy"] } } });
  world.write("cart.toy", "total = 0\nadd total\nend\n");
  execSync("git init -q", { cwd: world.project });
  const finding = { file: "cart.toy", line: 3, severity: "high", title: "It never ends", detail: "Put `end` back." };
  world.model.play(
    call("web_fetch", { url: `http://127.0.0.1:${(site.address() as AddressInfo).port}/carts` }),
    call("lsp", { action: "references", symbol: "total", path: "cart.toy" }),
    call("edit", { path: "cart.toy", edits: [{ oldText: "end", newText: "bad" }] }),
    { text: "Changed." },
    { text: JSON.stringify({ summary: "One fault.", findings: [finding, { ...finding, severity: "low" }] }) },
  );
  await world.open();
  await world.send("Change it");
  await expect(world.form).toContainText("which is not a public address");
  await world.button("Allow once", world.form).click();
  await expect(world.transcript).toContainText("Changed.");
  await expect(world.button(/^Fetch/)).toContainText("Carts");
  await world.button(/^References/).click();
  await expect(page.locator(".places")).toHaveText([/cart.toy:2add total/, "cart.toy:3wrong"]);

  await world.send("/review");
  await expect(page.locator(".finding").first()).toHaveText("HighIt never endscart.toy:3Put end back.");
  await inspect(page, "code");
});
