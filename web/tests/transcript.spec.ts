import { gate } from "./model";
import { conversation, storeSession } from "./stored";
import { expect, test } from "./world";

test("a long session is fetched and drawn only where it is looked at", async ({ world, page }) => {
  let received = 0;
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (received += payload.length)));
  await world.open(`/chat/${storeSession(world, conversation(2000))}`);
  await expect(page.getByText("Answer 1999 ")).toBeInViewport();
  expect(received).toBeLessThan(40_000);

  await world.transcript.hover();
  await expect(async () => {
    await page.mouse.wheel(0, -2000);
    await expect(page.getByText("Question 1850?")).toBeAttached({ timeout: 100 });
  }).toPass({ intervals: [0] });
  expect(await page.locator(".row").count()).toBeLessThanOrEqual(120);
  await expect(page.getByText("Answer 1999 ")).not.toBeAttached();

  await world.transcript.press("Home");
  await expect(world.transcript.getByText("Question 0?")).toBeInViewport();
  await page.getByRole("button", { name: "Go to the end" }).click();
  await expect(page.getByText("Answer 1999 ")).toBeInViewport();
});

test("the view stays put while a reply streams, until it is back at the end", async ({ world, page }) => {
  await world.open(`/chat/${storeSession(world, conversation(20))}`);
  const [first, second] = [gate(), gate()];
  const lines = (word) => Array.from({ length: 40 }, (_, i) => `${word} ${i}.`).join("\n\n");
  const calls = [{ name: "bash", args: { command: "true" } }];
  world.model.play(
    { text: lines("Early"), calls, until: first.promise },
    { text: lines("Middle"), calls, chunk: 20, until: second.promise },
    { text: lines("Late"), chunk: 20 },
  );
  await world.send("go");
  await expect(page.getByText("Early 39.")).toBeInViewport();

  await world.transcript.hover();
  await page.mouse.wheel(0, -400);
  await expect(page.getByText("Early 39.")).not.toBeInViewport();
  const place = await page.getByText("Early 20.").boundingBox();
  first.resolve();
  await expect(page.getByText("Middle 39.")).toBeAttached();
  expect(await page.getByText("Early 20.").boundingBox()).toEqual(place);

  await page.mouse.wheel(0, 10_000);
  await expect(page.getByRole("button", { name: "Go to the end" })).toBeHidden();
  second.resolve();
  await expect(page.getByText("Late 39.")).toBeInViewport();
});

test("a streaming reply travels as deltas", async ({ world, page }) => {
  let words = 0;
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => (words += payload.toString().split("word").length - 1)),
  );
  await world.open();
  world.model.play({ text: "word ".repeat(500) + "end", chunk: 25, paceMs: 5 });
  await world.send("go");
  await expect(world.transcript).toContainText("word end");
  await world.settled();
  expect(words).toBeLessThan(3 * 500);
});

test("more folded reads than the window holds leave the start within reach", async ({ world, page }) => {
  const calls = Array.from({ length: 130 }, (_, i) => ({
    name: "read",
    args: { path: world.write(`f${i}.txt`, "x") },
  }));
  world.model.play({ calls });
  await world.open();
  await world.exchange("Read them all", "All read.");
  await page.reload();
  await expect(world.button(/^Read 130 files/)).toBeVisible();
  await expect(world.transcript).toContainText("Read them all");
});
