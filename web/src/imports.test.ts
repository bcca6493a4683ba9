import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

type Graph = Map<string, string[]>;

/** What each source file imports of the others: for its types too, and lazily too. */
function importsOf(files: string[]): Graph {
  const resolve = (from: string, name: string) =>
    ["", ".ts", ".tsx", "/index.ts"]
      .map((ending) => join(dirname(from), name.replace(/\.js$/, "") + ending))
      .filter((path) => files.includes(path));
  return new Map(
    files.map((file) => {
      const names = ts.preProcessFile(readFileSync(file, "utf8")).importedFiles.map(({ fileName }) => fileName);
      return [file, names.filter((name) => name.startsWith(".")).flatMap((name) => resolve(file, name))];
    }),
  );
}

function circlesIn(graph: Graph): string[] {
  const circles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" → "));
    else if (!done.has(file)) {
      for (const next of new Set(graph.get(file))) visit(next, [...path, file]);
      done.add(file);
    }
  };
  for (const file of graph.keys()) visit(file, []);
  return circles;
}

test("no imports run in a circle", () => {
  const graph = importsOf(globSync("{web,vscode,pi}/{src,extensions}/**/*.{ts,tsx}"));
  expect(graph.get("web/src/i18n/format.ts")).toContain("web/src/i18n/index.ts");
  expect(graph.get("pi/extensions/todo.ts")).not.toEqual([]);
  expect(circlesIn(graph)).toEqual([]);
});

test("a circle is found", () => {
  expect(circlesIn(new Map(Object.entries({ a: ["b"], b: ["c"], c: ["b"] })))).toEqual(["b → c → b"]);
});
