import { expect, type Page } from "@playwright/test";
import type Axe from "axe-core";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

declare const axe: typeof Axe;
const axeSource = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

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

    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axeSource);
    expect(await page.evaluate(seriousViolations), label).toEqual([]);
    expect(await page.evaluate(clippedControls), label).toEqual([]);
  }
  await page.setViewportSize(wide);
}

/** This runs in the page, since axe's whole report is slow to make and to send. */
async function seriousViolations() {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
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
