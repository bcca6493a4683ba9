import { createHash } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { inspect } from "./inspect";
import { test } from "./settingsPage";
import { expect } from "./world";

test("a newcomer sets up a server and a key, which Pi uses too", async ({ world, page, settings }) => {
  rmSync(settings.path("models.json"));
  world.settings({ defaultProvider: undefined, defaultModel: undefined });
  await world.open();
  await page.getByRole("button", { name: "Set up a model" }).click();
  await expect(settings.entry("Anthropic")).toBeVisible();
  await inspect(page, "welcome");

  await page.getByRole("button", { name: "Use your own server" }).click();
  await settings.fill({ "Provider ID": "local", "Base URL": world.model.baseUrl, "API key": "typed-secret" });
  await settings.field("Authorization header").click();
  await settings.addRow("X-Team", "header-secret", await settings.unfold("Headers"));
  const compat = await settings.unfold("Compatibility");
  await settings.fill({ "Field to add": "supportsStore" });
  await settings.button("Add", compat).click();
  await settings.fill({ supportsStore: "Off", "Model ID": "tiny", "Context window": "many" });
  await settings.refused("Correct the marked fields");
  await expect(settings.field("Context window")).toBeFocused();
  await settings.fill({ "Context window": "64000" });
  await inspect(page, "provider");

  const model = settings.main.getByRole("group", { name: "tiny" });
  await settings.field("Can think").click();
  await settings.fill({ "API protocol": "openai-completions" }, model);
  await settings.fill({ Input: "1.5" }, await settings.unfold("Cost"));
  await settings.button("Add a tier").click();
  const tier = model.getByRole("group", { name: "Tier 1" });
  await settings.fill({ "Above this many input tokens": "32000", Output: "9" }, tier);
  await settings.fill({ "Word for xhigh": "extreme" }, await settings.unfold("Thinking levels"));
  await settings.field("Hide minimal").check();
  await settings.addRow("temperature", "0.25", await settings.unfold("Sampling"));
  await inspect(page, "model");
  await settings.save();
  const free = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  expect(settings.json("models.json").providers).toEqual({
    local: {
      api: "openai-completions",
      baseUrl: world.model.baseUrl,
      apiKey: "typed-secret",
      authHeader: true,
      headers: { "X-Team": "header-secret" },
      compat: { supportsStore: false },
      models: [
        {
          id: "tiny",
          api: "openai-completions",
          contextWindow: 64000,
          reasoning: true,
          cost: { ...free, input: 1.5, tiers: [{ ...free, inputTokensAbove: 32000, output: 9 }] },
          thinkingLevelMap: { xhigh: "extreme", minimal: null },
          samplingParams: { temperature: 0.25 },
        },
      ],
    },
  });
  await expect(settings.entry("local")).toContainText("1 model");
  await expect(settings.button("Start a chat")).toBeVisible();
  await inspect(page, "providers");

  await page.goBack();
  await world.send("Hello");
  await expect(world.transcript).toContainText("done");
  expect(world.model.requests.at(-1)?.Model).toBe("tiny");

  await page.goForward();
  await settings.field("API Keys").check();
  await settings.field("Search providers").fill("groq");
  await settings.button("Set key").click();
  await expect(settings.field("API key")).toBeFocused();
  await page.keyboard.type("groq-secret");
  await inspect(page, "key");
  await page.keyboard.press("Enter");
  await expect(settings.entry("Groq")).toContainText("Key stored");
  expect(settings.json("auth.json")).toEqual({ groq: { type: "api_key", key: "groq-secret" } });

  const listed = await settings.pi("--list-models");
  expect(listed).toMatch(/^local +tiny +64K/m);
  expect(listed).toMatch(/^groq /m);
  expect(listed).not.toMatch(/^anthropic /m);

  await settings.button("Remove").click();
  await settings.confirm("Remove");
  await expect(settings.entry("Groq")).not.toContainText("Key stored");
  expect(settings.json("auth.json")).toEqual({});
  expect(settings.received).toContain("[hidden:");
  expect(settings.received).not.toMatch(/(typed|header|groq)-secret/);
});

test("a provider keeps its keys and comments through a rename and a conflict", async ({ world, page, settings }) => {
  const file = (name: string, model: string) => `{
  // The one at work
  "providers": {
    "${name}": {
      "mine": [1, 2], /* kept */
      "baseUrl": "https://user:url-secret@llm.example.com/v1",
      "api": "openai-completions",
      "apiKey": "file-secret",
      "headers": { "X-Token": "header-secret" },
      "models": [{ "id": "${model}" }]
    },
    "spare": { "baseUrl": "https://spare.example.com", "api": "openai-responses" }
  }
}
`;
  settings.write("models.json", file("work", "a"));
  settings.write("auth.json", { work: { type: "api_key", key: "auth-secret" } });
  world.settings({ defaultProvider: "work" });
  await world.open("/settings/models");
  await settings.button("work").click();
  await expect(settings.field("API key")).toHaveValue("");
  await settings.fill({ "Provider ID": "spare" });
  await settings.refused("already");
  await settings.fill({ "Provider ID": "office" });

  await settings.tab("Skills");
  await expect(settings.main.getByRole("img", { name: "Unsaved changes" })).toBeVisible();
  await settings.tab("Models");
  await settings.button("Back to the list").click();
  await settings.confirm("Cancel");
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await (await asked).dismiss();
  await expect(settings.field("Provider ID")).toHaveValue("office");

  settings.write("models.json", file("work", "b"));
  await settings.refused("changed on disk");
  expect(settings.read("models.json")).toBe(file("work", "b"));
  await inspect(page, "conflict");
  await settings.save("Overwrite");
  expect(settings.read("models.json")).toBe(file("office", "b"));
  expect(settings.json("auth.json")).toEqual({ office: { type: "api_key", key: "auth-secret" } });
  expect(settings.json("settings.json").defaultProvider).toBe("office");

  await settings.button("Delete spare").click();
  await settings.confirm("Delete");
  await expect(settings.entry("spare")).toBeHidden();
  expect(settings.read("models.json")).not.toContain("spare");
  expect(settings.received).not.toMatch(/(url|file|header|auth)-secret/);
});

/** An OAuth provider that approves at once in a browser, and a device code when it is told to. */
async function identityProvider() {
  const state = { challenge: "", deviceApproved: false };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, address);
    const form = new URLSearchParams(await text(request));
    const answer = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const grant = (token: string) =>
      answer(200, { access_token: token, refresh_token: "refresh-secret", token_type: "Bearer", expires_in: 3600 });
    if (pathname === "/authorize") {
      state.challenge = query.get("code_challenge")!;
      const location = `${query.get("redirect_uri")}?code=approved&state=${query.get("state")}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname === "/device")
      return answer(200, { device_code: "d", user_code: "WDJB-MJHT", verification_uri: address, interval: 1 });
    if (form.has("device_code"))
      return state.deviceApproved ? grant("device-secret") : answer(400, { error: "authorization_pending" });
    const proof = createHash("sha256").update(String(form.get("code_verifier")));
    const proven = form.get("code") === "approved" && proof.digest("base64url") === state.challenge;
    return proven ? grant("browser-secret") : answer(400, { error: "invalid_grant" });
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = {
    clientId: "studio",
    authorizationUrl: `${address}/authorize`,
    deviceAuthorizationUrl: `${address}/device`,
    tokenUrl: `${address}/token`,
  };
  return { state, client };
}

test("a person signs in by browser and by device code", async ({ world, page, settings }) => {
  const { state, client } = await identityProvider();
  const corp = { baseUrl: world.model.baseUrl, api: "openai-completions", models: [{ id: "m" }], signIn: client };
  settings.write("models.json", { providers: { corp } });
  await world.open("/settings/models");
  await settings.field("OAuth").check();
  const entry = settings.entry("corp");
  await settings.button("Sign in", entry).click();
  await expect(settings.button("Open the sign-in page")).toBeVisible();
  await inspect(page, "sign-in");
  const opened = page.context().waitForEvent("page");
  await settings.button("Open the sign-in page").click();
  await expect(entry).toContainText("Signed in");
  await (await opened).close();
  expect(settings.json("auth.json").corp).toMatchObject({ type: "oauth", access: "browser-secret" });
  await inspect(page, "oauth");

  await settings.button("Sign out").click();
  await settings.confirm("Sign out");
  await settings.button("Use a device code", entry).click();
  await expect(settings.dialog).toContainText("WDJB-MJHT");
  expect(settings.json("auth.json")).toEqual({});
  state.deviceApproved = true;
  await expect(entry).toContainText("Signed in");
  expect(settings.json("auth.json").corp.access).toBe("device-secret");
  expect(settings.received).not.toMatch(/(browser|device|refresh)-secret/);
});

test("a server's models are listed, with the key that is stored for it", async ({ world, page, settings }) => {
  const server = createServer((request, response) => {
    response.statusCode =
      request.url !== "/v1/models" ? 404 : request.headers.authorization === "Bearer stored" ? 200 : 401;
    response.end(JSON.stringify({ data: [{ id: "old" }, { id: "team/large", max_model_len: 131072 }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const own = { baseUrl, api: "openai-completions", apiKey: "stored", models: [{ id: "old" }] };
  settings.write("models.json", { providers: { own } });
  await world.open("/settings/models");
  await settings.entry("own").getByRole("button").first().click();
  await settings.button("List the server's models").click();
  await expect(settings.field("Add one of the server's models").getByRole("option")).toHaveCount(2);
  await settings.fill({ "Add one of the server's models": "team/large" });
  await inspect(page, "listed-models");
  await settings.save();
  server.close();
  expect(settings.json("models.json").providers.own).toEqual({
    ...own,
    baseUrl: `${baseUrl}/v1`,
    models: [{ id: "old" }, { id: "team/large", contextWindow: 131072, maxTokens: 16384 }],
  });
});
