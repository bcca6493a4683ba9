// Pi's packages, as its loader hands them to extensions. A copy imported in another way would not share their state.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Ai from "@earendil-works/pi-ai";
import type * as Pi from "@earendil-works/pi-coding-agent";
import type * as Tui from "@earendil-works/pi-tui";

/** What is private in Pi's loader, at the version that we pin. */
interface Loader {
  loaded: boolean;
  reload(): Promise<void>;
  loadExtensionPaths(paths: string[], runtime?: Pi.ExtensionRuntime): Promise<Pi.LoadExtensionsResult>;
}

const [packageDir = "", mode] = process.argv.splice(2);

// Pi's styles look at stdout as they load, and would find a pipe. What extensions run must not inherit this.
const forcesStyles = mode === "tui" && process.env.FORCE_COLOR === undefined;
if (forcesStyles) process.env.FORCE_COLOR = "3";

export const pi = (await import(pathToFileURL(join(packageDir, "dist/bundle/index.js")).href)) as typeof Pi;

/** It finds nothing by itself: Go decides what may load. */
export function newLoader(cwd: string): Loader {
  const settingsManager = pi.SettingsManager.inMemory({}, { projectTrusted: false });
  const none = { noExtensions: true, noSkills: true, noPromptTemplates: true, noThemes: true, noContextFiles: true };
  return new pi.DefaultResourceLoader({ cwd, agentDir: import.meta.dirname, settingsManager, ...none }) as never;
}

const { errors } = await newLoader(process.cwd()).loadExtensionPaths([join(import.meta.dirname, "probe.ts")]);
if (errors[0]) throw new Error(errors[0].error);

export const { ai, tui } = Reflect.get(globalThis, Symbol.for("archimedes:kit")) as { ai: typeof Ai; tui: typeof Tui };

if (forcesStyles) delete process.env.FORCE_COLOR;
