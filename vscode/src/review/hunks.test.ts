import { expect, test } from "vitest";
import { findAgain, hunksOf } from "./hunks";

const twins = (edition: string, ...starts: [number, number][]) =>
  hunksOf({
    text: starts.map(([before, now]) => `@@ -${before},1 +${now},2 @@\n-old\n+new\n+more\n`).join(""),
    hunks: starts.map((_, i) => edition + i),
  });

test("a hunk is found again after typing or Accept has moved it, and never taken for its twin", () => {
  const [first, second] = twins("a", [2, 2], [5, 6]);
  expect(findAgain(second!, twins("typed", [2, 5], [5, 9]))?.id).toBe("typed1");
  expect(findAgain(second!, twins("accepted", [6, 6]))?.id).toBe("accepted0");
  expect(findAgain(first!, twins("accepted", [6, 6]))).toBeUndefined();
  expect(findAgain(first!, twins("rejected", [5, 5]))).toBeUndefined();
});
