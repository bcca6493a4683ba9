import { expect, test } from "@playwright/test";
import { closeSync, openSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byLsof, byProc } from "../src/buffers/openers";

test("/proc and lsof tell alike how a file is open", async () => {
  const path = join(realpathSync(test.info().outputPath()), "my notes.txt");
  writeFileSync(path, "");
  const ask = async (pids?: number[]) => [byProc(path, pids), await byLsof(path, pids)];
  for (const [flags, access] of Object.entries({ r: "read", "r+": "write", w: "write", a: "append" })) {
    const fd = openSync(path, flags);
    expect(await ask()).toEqual([[access], [access]]);
    expect(await ask([process.ppid, process.pid])).toEqual([[access], [access]]);
    expect(await ask([process.ppid])).toEqual([[], []]);
    closeSync(fd);
  }
  expect(await ask()).toEqual([[], []]);
});
