import * as fc from "fast-check";
import { expect, test } from "vitest";
import { spell } from "./spell";
import { fromGo } from "./words";

test("what cannot be seen is spelled out", () => {
  expect(spell("rm\u00a0a\u202e\r\n\t中\u3164\u{e0041}\x1b").join("")).toBe(
    "rm\\u00a0a\\u202e\\r\n\t中\\u3164\\U000e0041\\u001b",
  );
});

test("in English, Go's texts stay as they are", () => {
  const part = fc.constantFrom("This command ", "changes ", " outside the project", ", ", " and ", ".", "$&", "{n}");
  const text = fc.array(fc.oneof(part, fc.constantFrom("Sign in to ", "{constructor}", "\n"), fc.string()));
  fc.assert(
    fc.property(text, (parts) => fromGo(parts.join("")) === parts.join("")),
    { seed: 1, numRuns: 2000 },
  );
});
