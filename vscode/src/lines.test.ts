import * as fc from "fast-check";
import { expect, test } from "vitest";
import { byLine } from "./lines";

test("lines come out as they went in, however they are cut up", () => {
  const line = fc.string({ unit: fc.constantFrom("a", "\r", "\u2028", "\u2029", "界") });
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
      const heard: string[] = [];
      const text = lines.map((line) => line + "\n").join("") + "unfinished";
      text.match(new RegExp(`.{1,${size}}`, "gs"))!.forEach(byLine((line) => heard.push(line)));
      expect(heard).toEqual(lines);
    }),
    { seed: 1 },
  );
});
