import { join } from "node:path";
import { call, todos } from "./model";
import { root } from "./paths";
import { storeSession } from "./stored";
import { expect, test } from "./world";

const retry = `package client

func backoff(attempt int) time.Duration {
	wait := base << attempt
	return wait
}
`;

test("the pictures in the docs", async ({ world, page }) => {
  const save = (name: string) =>
    page.screenshot({ path: join(root, `docs/images/${name}.png`), animations: "disabled" });
  await page.setViewportSize({ width: 1180, height: 780 });
  await page.emulateMedia({ colorScheme: "dark" });
  for (const title of ["Explain the cache", "Why is the build slow?"]) storeSession(world, [title, "So."]);
  world.write("client/retry.go", retry);
  const prompt = "Fix @client/retry.go so that retries no longer hammer the server after an outage";
  const newText = "\twait := min(base<<attempt, longest)\n\treturn wait/2 + rand.N(wait/2)";
  world.model.play(
    todos({ "Cap the wait and add jitter": "completed", "Check the callers": "in_progress" }),
    {
      text: "Every client waits the **same** time, so they all come back at once.",
      ...call("edit", {
        path: "client/retry.go",
        edits: [{ oldText: "\twait := base << attempt\n\treturn wait", newText }],
      }),
    },
    call("subagent", { tasks: [{ agent: "explore", task: "Find the callers" }, { task: "Test the new bounds" }] }),
  );
  world.model.respond = () => ({ until: new Promise(() => {}) });
  await world.open();
  await world.send(prompt);
  await expect(page.getByRole("region", { name: "Subagents" })).toContainText("2 running");
  await page.getByRole("region", { name: "Subagents" }).getByRole("button", { expanded: true }).click();
  await world.composer.click();
  await save("studio");

  await page.emulateMedia({ colorScheme: "light" });
  await world.button("Review").click();
  await expect(page.getByRole("dialog")).toContainText("rand.N");
  await page.setViewportSize({ width: 1180, height: 420 });
  await save("studio-changes");
  await page.keyboard.press("Escape");
  await page.setViewportSize({ width: 1180, height: 640 });
  await world.open("/settings/settings");
  await expect(page.getByText("Default model")).toBeVisible();
  await save("studio-settings");
});
