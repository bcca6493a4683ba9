// The cache must be on before the code that it is to hold is imported.
import { enableCompileCache } from "node:module";
import { join } from "node:path";

enableCompileCache(join(import.meta.dirname, "..", "cache"));
process.argv[1] = join(import.meta.dirname, "relay.ts");
await import("./main.ts");
