import * as fc from "fast-check";
import { expect, test } from "vitest";
import { editsBetween, merge, nearest } from "./merge";

const text = fc.string({ unit: fc.constantFrom("a", "b ", "\n", "\r\n", "😀", ";"), maxLength: 40, size: "max" });
const edited = (before: string, after: string) =>
  editsBetween(before, after).reduceRight((now, e) => now.slice(0, e.start) + e.text + now.slice(e.end), before);

test("the edits between two texts lead from one to the other", () => {
  fc.assert(
    fc.property(text, text, (before, after) => edited(before, after) === after),
    { seed: 1, numRuns: 2000 },
  );
  const many = (word: string) => `first\n${Array.from({ length: 3000 }, (_, i) => word + i).join("\n")}\nlast\n`;
  expect(edited(many("a"), many("b"))).toBe(many("b"));
  expect(editsBetween("one two\nthree\n", "one 2\nthree\n")).toEqual([{ start: 4, end: 7, text: "2" }]);
});

test("a merge has every word that either side added, and one side's changes alone come out as they are", () => {
  const splices = fc.array(fc.tuple(fc.nat(30), fc.nat(4), fc.constantFrom(" ", "\n")), { maxLength: 4 });
  fc.assert(
    fc.property(splices, splices, (left, right) => {
      const old = Array.from({ length: 24 }, (_, i) => `old${i}${i % 3 === 2 ? "\n" : " "}`);
      const change = (side: string, all: typeof left) =>
        all.reduce((now, [at, cut, end], i) => now.toSpliced(at, cut, `${side}${i}${end}`), old).join("");
      const [base, mine, theirs] = [old.join(""), change("mine", left), change("theirs", right)];
      const merged = merge(base, mine, theirs).text;
      for (const word of (mine + theirs).match(/(mine|theirs)\d/g) ?? []) expect(merged).toContain(word);
      for (const alone of [merge(base, mine, base), merge(base, base, mine), merge(base, mine, mine)])
        expect(alone).toEqual({ text: mine, clashes: false });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  ["next lines", "a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"],
  ["one line", "let a = 1;", "let a = 1; // why", "let b = 1;", "let b = 1; // why"],
  ["a line before a changed one", "a\n", "new\na\n", "A\n", "new\nA\n"],
  ["one word", "x\na", "x\nb", "x\nc", "x\n<<<<<<< Yours\nb\n=======\nc\n>>>>>>> On disk"],
  ["a removed line", "a b\nc\n", "a b!\nc\n", "c\n", "<<<<<<< Yours\na b!\n=======\n>>>>>>> On disk\nc\n"],
])("changes to %s", (_, base, mine, theirs, want) => {
  for (const eol of ["\n", "\r\n"]) {
    const [a, b, c, text] = [base, mine, theirs, want].map((each) => each.replaceAll("\n", eol));
    expect(merge(a, b, c, eol)).toEqual({ text, clashes: want.includes("<<<") });
  }
});

test.each([
  ["a typed word", "a b\nc\nd\n", "a b e\nc\nd\n"],
  ["swapped words", "a b\nc\nd\n", "b a\nc\nd\n"],
  ["a moved line", "a b\nc\nd\n", "c\na b\nd\n"],
])("an edit is traced to its origin among versions that differ by %s", (_, before, after) => {
  expect(nearest(before.replace("d", "D"), after, before)).toBe(before);
  expect(nearest(after.replace("d", "D"), before, after)).toBe(after);
});
