import { globSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { fromGo, speak } from ".";
import go from "./zh-cn/go";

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

test("no translation is left over", () => {
  const known = entries("web/src/i18n/zh-cn/*.json").map(([english]) => english);
  expect(known.filter((english) => !used.has(english))).toEqual([]);
});

test("a text has one translation, with the same blanks", () => {
  const blanks = (text: string) => text.match(/\{\w+\}/g)?.sort() ?? [];
  for (const [english, translation] of entries("web/src/i18n/zh-cn/*.json")) {
    expect(chinese.get(english), english).toBe(translation);
  }
  for (const [english, translation] of [...chinese, ...Object.entries(go)])
    expect(blanks(translation), english).toEqual(blanks(english));
});

test("Go's text is translated by its id, and any other stays as it is", async () => {
  vi.stubGlobal("document", { documentElement: {} });
  const files = { id: "{n} files", args: { n: { text: "2" } }, text: "2 files" };
  const restores = { id: "Restores {files}", args: { files }, text: "Restores 2 files" };
  expect(fromGo(restores)).toBe("Restores 2 files");
  await speak("zh-cn");
  expect(fromGo(restores)).toBe("恢复 2 个文件");
  expect(fromGo("Restores 2 files", [restores])).toBe("恢复 2 个文件");
  expect(fromGo("Refuse")).toBe("拒绝");
  expect(fromGo({ ...restores, args: { files: { text: "Refuse" } } })).toBe("恢复 Refuse");
  for (const foreign of ["Restores 2 files", "constructor", "$& {n}"]) expect(fromGo(foreign)).toBe(foreign);
});
