import { expect, test } from "vitest";
import { parseFileRef, splitAtFileNames } from "./fileNames";

test.each([
  ["src/a.ts", { name: "src/a.ts" }],
  ["@a.ts:12:3", { name: "a.ts", line: 12, column: 3 }],
  ["Makefile:7-9", { name: "Makefile", line: 7 }],
  ["docs/read me.md#L4-L9", { name: "docs/read me.md", line: 4 }],
  [String.raw`C:\work\a.go:5`, { name: String.raw`C:\work\a.go`, line: 5 }],
  ["render", undefined],
  ["https://example.com/a.ts", undefined],
])("%s", (text, ref) => expect(parseFileRef(text)).toEqual(ref));

test("prose keeps its punctuation", () => {
  expect(splitAtFileNames("See src/a.ts:12, then (b.go). It took 1.5 s.")).toEqual([
    "See ",
    "src/a.ts:12",
    ", then (",
    "b.go",
    "). It took 1.5 s.",
  ]);
});
