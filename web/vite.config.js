import { globSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig } from "vite";

// The binary embeds the gzipped copy, which is a quarter of the size.
function pack() {
  const [from, to] = ["build", "dist/packed"].map((dir) => join(import.meta.dirname, dir));
  rmSync(to, { recursive: true, force: true });
  for (const file of globSync(`${from}/**`).filter((path) => statSync(path).isFile())) {
    const packed = `${to}${file.slice(from.length)}.gz`;
    mkdirSync(dirname(packed), { recursive: true });
    writeFileSync(packed, gzipSync(readFileSync(file), { level: 9 }));
  }
}

// KaTeX lists each font in three formats, and Vite would ship them all. No command selects the bold calligraphic or
// Fraktur faces, and for a letter that is typed in those, the browser thickens the regular one.
const needlessFonts = /, url\([^)]+\) format\([^)]+\)|@font-face \{[^}]*(Caligraphic|Fraktur)-Bold[^}]*\}/g;
const fewerFonts = {
  name: "fewer-fonts",
  enforce: "pre",
  transform: (css, id) => (id.endsWith("/katex.css") ? css.replace(needlessFonts, "") : null),
};

export default defineConfig({
  base: "./",
  plugins: [fewerFonts, { name: "pack", apply: "build", closeBundle: pack }],
  build: {
    outDir: "build",
    target: ["chrome128", "firefox130", "safari18"],
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 3000, // Mermaid
    rolldownOptions: { checks: { bundlerTimings: false } },
  },
  // A worker is one file: see src/markdown/offload.ts.
  worker: { rolldownOptions: { output: { codeSplitting: false } } },
  logLevel: "warn",
});
