import { expect, test } from "vitest";
import { spell } from "./spell";

test("what cannot be seen is spelled out", () => {
  expect(spell("rm\u00a0a\u202e\r\n\t中\u3164\u{e0041}\x1b").join("")).toBe(
    "rm\\u00a0a\\u202e\\r\n\t中\\u3164\\U000e0041\\u001b",
  );
});
