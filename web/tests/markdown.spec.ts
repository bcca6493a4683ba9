import type { Locator, WebSocketRoute } from "@playwright/test";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { inspect } from "./inspect";
import { call, gate, type Step } from "./model";
import { expect, test, type World } from "./world";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const fenced = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;
const clipboard = (world: World) => world.page.evaluate(() => navigator.clipboard.readText());
const widthOf = async (element: Locator) => Math.round((await element.boundingBox())!.width);

async function reply(world: World, step: Step) {
  world.model.play(step);
  if (!world.server) await world.open();
  await world.send("hi");
}

const program = `// Retry waits longer after each failure.
func Retry(ctx context.Context, attempts int, try func() error) error {
\treturn fmt.Errorf("gave up after %d attempts, the last of which took longer than all the others together", 3)
}`;

const flowchart =
  "flowchart LR\n  Request --> Cached{Cached?}\n  Cached -->|yes| Reply\n  Cached -->|no| Fetch --> Reply";

test("a rich reply streams in, and each library is loaded on its first use", async ({ world, page }) => {
  const libraries: string[] = [];
  page.on("request", (request) => libraries.push(...(request.url().match(/\w+\.worker|typeset|KaTeX/) ?? [])));
  const { transcript } = world;

  const end = gate();
  const text = `First of all.\n\n${"More words. ".repeat(60)}\n\nIt costs $5 or $10 in $HOME/$USER, **and so`;
  await reply(world, { text, chunk: 8, paceMs: 20, until: end.promise });
  await transcript.getByText("First of all.").selectText();
  await expect(transcript.locator(".markdown strong")).toHaveText("and so");
  expect(await page.evaluate(() => getSelection()!.toString())).toBe("First of all.");
  end.resolve();
  await expect(transcript).toContainText("It costs $5 or $10 in $HOME/$USER, **and so");
  await world.settled();
  expect(libraries).toEqual([]);

  await reply(world, {
    chunk: 20,
    text: `## Retries
The client *backs off* as [the guide](https://example.com/guide) says &mdash; see \`retry.go\` &amp; ~~the wiki~~ &notit;

1. Wait $t_n = 2^n$ seconds
   - [x] with jitter
   - [ ] with a cap
2. Give up

> Only what is safe to repeat is repeated.

| Status | Retried | Wait |
|---|:-:|--:|
| \`429\` | yes<br>always | 1.5 s |
| \`400\` | no | 0 s |

${fenced("go", program)}

$$
\\sum_{n=0}^{k} 2^n = \\frac{2^{k+1} - 1}{2 - 1}
$$

Broken: \\(\\frac{1\\) and $\\def\\a{b}\\a$`,
  });
  await expect(transcript.locator(".katex")).toHaveCount(2);
  await expect(transcript.getByTitle(/KaTeX parse error/)).toHaveText("\\(\\frac{1\\)");
  await expect(transcript.getByTitle("A formula cannot define macros")).toBeVisible();
  await expect(transcript).toContainText("says — see retry.go & the wiki &notit;");
  await expect(transcript.getByRole("cell", { name: "yes always" })).toBeVisible();
  await expect(transcript.locator(".syntax-keyword").first()).toHaveText("func");
  await transcript.getByRole("button", { name: "Copy code" }).click();
  expect(await clipboard(world)).toBe(program);
  await expect.poll(() => new Set(libraries)).toEqual(new Set(["highlight.worker", "typeset", "KaTeX"]));
  await inspect(page, "markdown");
});

test("a diagram zooms, pans and follows its theme, and a broken one shows why", async ({ world, page }) => {
  let studio: WebSocketRoute;
  await page.routeWebSocket(/socket/, (socket) => void (studio = socket.connectToServer()));
  const prefer = (key: string, value: string) =>
    studio.send(JSON.stringify({ id: ++lastCall, method: "preferences.save", params: { key, value } }));
  let lastCall = 1000;

  await reply(world, { text: `${fenced("mermaid", "flowchart LR\n  A -->")}\n\n${fenced("mermaid", flowchart)}` });
  const [broken, diagram] = [0, 1].map((index) => world.transcript.locator(".diagram").nth(index));
  await expect(broken).toContainText(/A -->.*The diagram cannot be drawn: .*line 2/s);
  await expect(broken.locator("img")).toHaveCount(0);
  await world.settled();

  const picture = diagram.getByRole("img", { name: "Diagram", exact: true });
  const press = (name: string) => diagram.getByRole("button", { name }).click();
  const width = await widthOf(picture);
  await press("Zoom in");
  await expect.poll(() => widthOf(picture)).toBeGreaterThan(width * 1.2);
  await diagram.getByRole("group").press("0");
  await expect.poll(() => widthOf(picture)).toBe(width);
  await picture.hover();
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, 100);
  await page.keyboard.up("Control");
  await expect.poll(() => widthOf(picture)).toBeLessThan(width);
  await press("Reset zoom");
  await expect.poll(() => widthOf(picture)).toBe(width);
  const { x, y } = (await picture.boundingBox())!;
  await page.mouse.move(x + 20, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 70, y + 20);
  await page.mouse.up();
  await expect.poll(async () => (await picture.boundingBox())!.x - x).toBeCloseTo(50, 0);
  await press("Reset zoom");

  await press("Show source");
  await expect(diagram.locator("pre")).toHaveText(flowchart);
  await press("Show source");
  await press("Copy code");
  expect(await clipboard(world)).toBe(flowchart);

  await page.emulateMedia({ colorScheme: "dark" });
  await expect(diagram).toHaveAttribute("data-diagram-theme", "dark");
  await page.emulateMedia({ colorScheme: "light" });
  const drawings = new Set();
  for (const chatMermaidTheme of ["neutral", "forest", "base", "default", "dark"]) {
    prefer("chatMermaidTheme", chatMermaidTheme);
    await expect(diagram).toHaveAttribute("data-diagram-theme", chatMermaidTheme);
    await picture.evaluate((image: HTMLImageElement) => image.decode());
    drawings.add(await picture.getAttribute("src"));
  }
  expect(drawings.size).toBe(5);
  await inspect(page, "diagram");

  await press("Enlarge");
  expect(await widthOf(page.getByRole("dialog").getByRole("img", { name: "Diagram" }))).toBeGreaterThan(width);
  await page.keyboard.press("Escape");
  await expect(diagram.getByRole("button", { name: "Enlarge" })).toBeFocused();
});

test("HTML, images and links do nothing until the user opens one", async ({ world, page }) => {
  const requests: string[] = [];
  const server = createServer((request, response) => response.end(String(requests.push(request.url!))));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { transcript } = world;

  const html = `<img src="${site}/html" onerror="document.title='ran'"><script>document.title='ran'</script>`;
  const nodes = `A["<img src='${site}/label'>"] --> B@{ img: "${site}/shape" }\nclick A "${site}/click"`;
  await reply(world, {
    text: `${html}

![a chart](${site}/image) [script](javascript:alert(1)) [command](command:quit) [file](src/main.go)
[bank](https://bank.example@bаnk.example/) [ours](${site}/opened)
$\\includegraphics{${site}/tex} \\href{${site}/href}{x}$

${fenced("mermaid", `flowchart LR\n${nodes}`)}`,
  });
  await transcript.getByRole("img", { name: "Diagram", exact: true }).click();
  await expect(transcript.locator(".katex")).toBeVisible();
  await expect(transcript).toContainText(html);
  await expect(transcript).toContainText(`a chart ${site}/image`);
  await expect(transcript.locator(".markdown").locator("a, [href], script, img:not([src^='data:'])")).toHaveCount(0);
  for (const target of ["javascript:alert(1)", "command:quit", "src/main.go"]) {
    await transcript.getByTitle(target).click();
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }

  const destination = page.getByRole("dialog", { name: "Link" });
  await transcript.getByRole("button", { name: "bank" }).press("Enter");
  await expect(destination.locator("strong")).toHaveText("xn--bnk-6cd.example");
  await inspect(page, "link");
  await page.keyboard.press("Escape");

  await transcript.getByRole("button", { name: "ours" }).click();
  await destination.getByRole("button", { name: "Copy" }).click();
  expect(await clipboard(world)).toBe(`${site}/opened`);
  expect(requests).toEqual([]);
  await destination.getByRole("button", { name: "Open" }).click();
  await expect.poll(() => requests[0]).toBe("/opened");
  server.close();
});

test("an edit shows as a diff", async ({ world, page }) => {
  world.write("retry.go", `package retry\n\n${program}\n`);
  const edits = [
    { oldText: "waits longer", newText: "sleeps longer" },
    { oldText: "attempts int", newText: "limit uint8" },
    { oldText: '"gave up after', newText: '"stopped after' },
  ];
  await reply(world, call("edit", { path: "retry.go", edits }));
  const diff = world.transcript.locator(".diff");
  await expect(diff.locator(".removed mark")).toHaveText(["waits", "attempts int", "gave up"]);
  await expect(diff.locator(".added mark")).toHaveText(["sleeps", "limit uint8", "stopped"]);
  await expect(diff.locator(".added .after").first()).toHaveAttribute("data-number", "3");
  await expect(diff.locator(".added mark .syntax-type")).toHaveText("uint8");
  await inspect(page, "diff");
});

test("a reply that is huge or nests without end is shown to its last word", async ({ world }) => {
  const runs = ["> ", "*", "[", "$", "`a"].map((run) => run.repeat(20_000));
  const code = fenced("js", "let a = 1;\n".repeat(20_000));
  await reply(world, { text: [...runs, code, "word ".repeat(200_000), "The end."].join("\n\n"), chunk: 100_000 });
  await expect(world.transcript.locator(".plain-text .chunk").last()).toContainText("The end.");
});

test("alerts and footnotes are drawn", async ({ world, page }) => {
  await world.open();
  const alerts = ["NOTE", "TIP", "WARNING", "CAUTION"].map((kind) => `> [!${kind}]\n> **注意：**这个, 5~10 and 20~30`);
  world.model.play({ text: `${alerts.join("\n\n")}\n\nThe $n$th one[^1].\n\n[^1]: Counted from *zero*.` });
  await world.send("go");
  await expect(page.getByTitle("Counted from *zero*.")).toHaveText("1");
  await expect(page.locator(".markdown-alert-title")).toHaveText(["Note", "Tip", "Warning", "Caution"]);
  await inspect(page, "alerts");
});
