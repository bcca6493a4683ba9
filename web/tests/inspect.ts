import AxeBuilder from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

const wide = { width: 1280, height: 800 };
const narrow = { width: 300, height: 700 };

/**
 * Checks what is on screen, wide and narrow, dark and light: axe finds nothing serious, and nothing runs out of the
 * window. With PICTURES=dir it saves a picture of each, and of high contrast.
 */
export async function inspect(page: Page, name: string) {
  const looks = [
    { size: wide, colorScheme: "dark", checked: true },
    { size: narrow, colorScheme: "light", checked: true },
    { size: narrow, colorScheme: "dark" },
    { size: wide, colorScheme: "dark", contrast: "more" as const },
    { size: wide, colorScheme: "light" },
  ] as const;
  for (const look of looks) {
    if (!("checked" in look) && !process.env.PICTURES) continue;
    const contrast = "contrast" in look ? look.contrast : null;
    const label = `${name}-${look.size === wide ? "wide" : "narrow"}-${contrast ? "contrast" : look.colorScheme}`;
    await page.setViewportSize(look.size);
    await page.emulateMedia({ colorScheme: look.colorScheme, contrast, reducedMotion: "reduce" });
    await expect(page.locator("html")).toHaveAttribute("data-theme", look.colorScheme);
    await expect(page.locator("[aria-busy=true]:not([role=log])")).toHaveCount(0);
    if (process.env.PICTURES) await page.screenshot({ path: `${process.env.PICTURES}/${label}.png` });
    if (!("checked" in look)) continue;

    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
    expect(serious, label).toEqual([]);
    expect(await page.evaluate(clippedControls), label).toEqual([]);
  }
  await page.setViewportSize(wide);
}

/** Controls that lie partly beside the window, in nothing that is meant to scroll sideways. */
function clippedControls() {
  const scrolls = (element: Element | null) =>
    element !== null && (element.matches("[data-scrolls-sideways]") || scrolls(element.parentElement));
  return [...document.querySelectorAll("button, input, select, textarea, a, h1, h2, h3, p")]
    .filter((element) => element.checkVisibility({ visibilityProperty: true }) && !scrolls(element))
    .filter((element) => {
      const { left, right } = element.getBoundingClientRect();
      return left < -1 || right > innerWidth + 1;
    })
    .map((element) => element.outerHTML.slice(0, 160));
}
