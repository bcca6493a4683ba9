import { defineConfig } from "@playwright/test";
import { execSync } from "node:child_process";

const vscode = { testDir: "vscode/tests", fullyParallel: true, timeout: 240_000 };
// The shell is Chromium without the browser round the page, and needs a quarter less of the processor.
const chromium = "command -v chromium-headless-shell || command -v chromium";

export default defineConfig({
  testDir: "web/tests",
  globalSetup: "./web/tests/setup.ts",
  projects: [
    { name: "tests", testMatch: "*.spec.ts", fullyParallel: true },
    {
      name: "pi",
      testMatch: /\/((chat|ask|fleet|rewind)\.spec|studio\.pi)\.ts$/,
      fullyParallel: true,
      use: { onPi: true },
    },
    { name: "pi-smoke", testMatch: "studio.pi.ts", grep: /@smoke/, use: { onPi: true } },
    { name: "vscode-smoke", ...vscode, grep: /@smoke/ },
    { name: "vscode", ...vscode, grepInvert: /@smoke/ },
    { name: "bench", testMatch: "*.bench.ts", workers: 1, timeout: 600_000 },
    { name: "pictures", testMatch: "*.picture.ts" },
  ],
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: "line",
  use: {
    screenshot: "only-on-failure",
    actionTimeout: 30_000,
    viewport: { width: 1280, height: 800 },
    locale: "en-US",
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync(chromium).toString().trim(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
