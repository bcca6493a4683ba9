import * as fc from "fast-check";
import { expect, test } from "vitest";
import { countChanges } from "./changes";
import { highlight } from "./highlight";
import { rowsOf } from "./rows";
import { changedWords, compare } from "./words";

const seeded = { seed: 1, numRuns: 500 };

test("a patch has numbered lines in numbered hunks", () => {
  const patch = "--- a\n+++ a\n@@ -3,2 +3 @@ f\n x\r\n--- y\n@@ -9 +8 @@\n-z\n\\ No newline at end of file\n+++ z\n";
  expect([...rowsOf({ patch })]).toEqual([
    { kind: "gap", text: "@@ -3,2 +3 @@ f", hunk: 0 },
    { kind: "same", text: "x", before: 3, after: 3 },
    { kind: "removed", text: "-- y", before: 4 },
    { kind: "gap", text: "@@ -9 +8 @@", hunk: 1 },
    { kind: "removed", text: "z", before: 9, unended: true },
    { kind: "added", text: "++ z", after: 8 },
  ]);
  expect(countChanges({ patch })).toEqual({ added: 1, removed: 2 });
});

test("a listing has gaps only between its lines", () => {
  expect([...rowsOf({ listing: "    ...\n+ 9 a\n    ...\n 20 ...\n    ..." })]).toEqual([
    { kind: "added", text: "a", after: 9 },
    { kind: "gap", text: "⋯" },
    { kind: "same", text: "...", before: 20, after: 21 },
  ]);
});

const awkward = fc.string({ unit: fc.constantFrom("+", "-", " ", "@@ ", "1", "...", "\\", "a", "\t", "字", "😀") });

test("a patch and a listing of any change give its lines back", () => {
  const edits = fc.array(fc.tuple(fc.constantFrom(" ", "+", "-"), awkward));
  const property = fc.property(edits, fc.integer({ min: 1, max: 999 }), (edit, first) => {
    let [before, after] = [first, first];
    const lines = edit.map(([sign, text]) => ({
      kind: { " ": "same", "+": "added", "-": "removed" }[sign],
      text,
      before: sign === "+" ? undefined : before++,
      after: sign === "-" ? undefined : after++,
    }));
    const body = edit.map(([sign, text]) => `${sign}${text}\n`).join("");
    const patch = `--- f\n+++ f\n@@ -${first},${before - first} +${first},${after - first} @@\n${body}`;
    const listing = lines
      .map((line, i) => `${edit[i][0]}${String(line.before ?? line.after).padStart(4)} ${line.text}`)
      .join("\n");
    expect([...rowsOf({ patch })].slice(1)).toEqual(lines);
    expect([...rowsOf({ listing })]).toEqual(lines);
  });
  fc.assert(property, seeded);
});

test("the counts of any text agree with its rows", () => {
  const noise = fc.array(awkward).chain((lines) => fc.constantFrom(lines.join("\n"), lines.join("\r\n")));
  const property = fc.property(noise, fc.constantFrom("patch", "listing", "created"), (text, form) => {
    const change = { [form]: text } as { patch: string };
    const count = (wanted: string) => [...rowsOf(change)].filter(({ kind }) => kind === wanted).length;
    expect(countChanges(change)).toEqual({ added: count("added"), removed: count("removed") });
  });
  fc.assert(property, { ...seeded, numRuns: 3000 });
});

test("the words that differ are found in each pair of lines", () => {
  const rows = [...rowsOf({ patch: "@@ -1 +1 @@\n-f(old name, 1)\n-one thing\n+f(new word, 2)\n+quite another\n" })];
  const changed = changedWords(rows);
  const words = rows.map((row) => changed.get(row)?.map(([start, end]) => row.text.slice(start, end)));
  expect(words).toEqual([undefined, ["old name", "1"], undefined, ["new word", "2"], undefined]);
});

test("what is not emphasised is the same on both sides", () => {
  const rest = (text: string, extents: number[][]) =>
    extents.reduceRight((left, [start, end]) => left.slice(0, start) + left.slice(end), text).replace(/\s/g, "");
  const property = fc.property(awkward, awkward, awkward, (shared, a, b) => {
    const found = compare(a + shared, shared + b);
    fc.pre(found !== undefined);
    expect(rest(a + shared, found[0])).toBe(rest(shared + b, found[1]));
  });
  fc.assert(property, seeded);
});

test("colours cover a text exactly, and a language is known by its extension", () => {
  expect(highlight({ text: 'return "a"', language: "py" })).toEqual([
    [6, "keyword"],
    [1, ""],
    [3, "string"],
  ]);
  expect(highlight({ text: "a", language: "unheard-of" })).toEqual([]);
  const property = fc.property(awkward, fc.constantFrom("go", "tsx", "html", "md", "sh"), (text, language) => {
    expect(highlight({ text, language }).reduce((sum, [length]) => sum + length, 0)).toBe(text.length);
  });
  fc.assert(property, seeded);
});
