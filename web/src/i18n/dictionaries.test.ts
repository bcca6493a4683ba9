import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (pattern: string) => globSync(pattern).map((path) => readFileSync(path, "utf8"));
const entries = (pattern: string) => read(pattern).flatMap((text) => Object.entries<string>(JSON.parse(text)));

const literal = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const translated = new RegExp(String.raw`\bt\(\s*(${literal})|\bplural\([^"']*(${literal}),\s*(${literal})`, "g");
const used = new Set(
  read("{web,vscode}/src/**/!(*.test).{ts,tsx}")
    .flatMap((source) => [...source.matchAll(translated)].flatMap((match) => match.slice(1).filter(Boolean)))
    .map((quoted) => quoted.slice(1, -1).replace(/\\(["'\\])/g, "$1")),
);
const chinese = new Map(entries("web/src/i18n/zh-cn/*.json"));

test("each text of the pages and the extension has a translation", () => {
  expect(used.size).toBeGreaterThan(10);
  expect([...used].filter((english) => !chinese.has(english))).toEqual([]);
});

// A file named *.go.json has texts that come from Go.
test("no translation is left over", () => {
  const known = entries("web/src/i18n/zh-cn/!(*.go).json").map(([english]) => english);
  expect(known.filter((english) => !used.has(english))).toEqual([]);
});

test("a text has one translation, with the same blanks", () => {
  const blanks = (text: string) => text.match(/\{\w+\}/g)?.sort() ?? [];
  for (const [english, translation] of entries("web/src/i18n/zh-cn/*.json")) {
    expect(chinese.get(english), english).toBe(translation);
    expect(blanks(translation), english).toEqual(blanks(english));
  }
});
