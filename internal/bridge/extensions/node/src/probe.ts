// Loaded as an extension, to get at the packages that extensions import.
import * as ai from "@earendil-works/pi-ai";
import * as tui from "@earendil-works/pi-tui";

export default function (): void {
  Reflect.set(globalThis, Symbol.for("archimedes:kit"), { ai, tui });
}
