import { globSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig } from "vite";

// The binary embeds the gzipped copy, which is a quarter of the size.
function pack() {
  rmSync("dist/packed", { recursive: true, force: true });
  for (const file of globSync("build/**").filter((path) => statSync(path).isFile())) {
    const packed = `dist/packed${file.slice("build".length)}.gz`;
    mkdirSync(dirname(packed), { recursive: true });
    writeFileSync(packed, gzipSync(readFileSync(file), { level: 9 }));
  }
}

export default defineConfig({
  base: "./",
  plugins: [{ name: "pack", apply: "build", closeBundle: pack }],
  build: {
    outDir: "build",
    target: ["chrome128", "firefox130", "safari18"],
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2000,
  },
  logLevel: "warn",
  test: { include: ["src/**/*.test.ts"] },
});
