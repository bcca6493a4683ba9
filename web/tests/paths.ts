import { join } from "node:path";

export const root = join(import.meta.dirname, "../..");
export const archimedes = join(root, "bin/archimedes");
export const examplePlugin = join(root, "bin/example-plugin");
export const pi = join(root, ".tools/pi/node_modules/.bin/pi");
