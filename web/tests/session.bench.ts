import { randomUUID } from "node:crypto";
import { conversation, storeSession } from "./stored";
import { expect, test } from "./world";

const runs = 9;
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Milliseconds from the navigation to the first frame that has the focused composer and `text`. */
function timeUntilUsable(text) {
  window["usable"] = new Promise((resolve) => {
    const look = () => {
      const shown = document.querySelector("[role=log]")?.textContent.includes(text);
      if (shown && document.activeElement?.matches("textarea")) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    };
    look();
  });
}

test("opening a session of 5,000 messages, and an empty one", async ({ world, context }) => {
  const long = storeSession(world, conversation(5000));
  const open = async (id, text) => {
    await world.stop(); // so that the file is read each time
    await world.start();
    const page = await context.newPage();
    await page.addInitScript(timeUntilUsable, text);
    await world.open(`/chat/${id}`, page);
    const ms = await page.evaluate(() => window["usable"]);
    await page.close();
    return ms;
  };
  const [empty, full]: number[][] = [[], []];
  for (let run = 0; run < runs; run++) {
    empty.push(await open(randomUUID(), "What shall we do"));
    full.push(await open(long, "Answer 4999"));
  }
  const ratio = median(full) / median(empty);
  console.log(
    `usable: empty ${median(empty).toFixed(0)} ms, 5,000 messages ${median(full).toFixed(0)} ms, ${ratio.toFixed(2)}x`,
  );
});

test("the longest task while a reply streams into 5,000 messages", async ({ world, page }) => {
  await world.open(`/chat/${storeSession(world, conversation(5000))}`);
  await expect(page.getByText("Answer 4999 ")).toBeInViewport();
  const prose = conversation(200)
    .filter((_, i) => i % 2)
    .join("\n\n");
  const code = Array.from({ length: 600 }, (_, i) => `const value${i} = await compute("step ${i}", ${i});`).join("\n");
  const text = `${prose}\n\n\`\`\`ts\n${code}\n\`\`\`\n\nThat is all.`;
  world.model.play({ text, chunk: 40, paceMs: 5 });
  await world.composer.fill("go");

  // Nothing is asked of the page while it is measured.
  await page.evaluate(() => {
    const tasks: number[] = [];
    const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration)));
    observer.observe({ type: "longtask" });
    window["tasks"] = new Promise((resolve) => {
      const log = document.querySelector("[role=log]")!;
      const finish = () => log.ariaBusy === "false" && setTimeout(resolve, 1000, tasks);
      new MutationObserver(finish).observe(log, { attributeFilter: ["aria-busy"] });
    });
  });
  await page.keyboard.press("Enter");
  const tasks = await page.evaluate(() => window["tasks"]);
  await expect(page.getByText("That is all.")).toBeInViewport();
  console.log(`streaming ${text.length} characters: ${tasks.length} tasks over 50 ms [${tasks.join(", ")}]`);
});
