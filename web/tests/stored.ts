import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { World } from "./world";

/** Writes a session in Pi's format, in which user and model take turns. An object gives members of its message. Returns its id. */
export function storeSession(world: World, texts: (string | object)[]) {
  const id = randomUUID();
  const timestamp = "2026-01-01T00:00:00.000Z";
  const counts = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...counts, input: 100, totalTokens: 100, cost: { ...counts, total: 0 } };
  const reply = {
    role: "assistant",
    api: "openai-completions",
    provider: "scripted",
    model: "m",
    stopReason: "stop",
    usage,
  };
  const entryId = (i) => i.toString(16).padStart(8, "0");
  const entries = texts.map((text, i) => ({
    type: "message",
    id: entryId(i),
    parentId: i ? entryId(i - 1) : null,
    timestamp,
    message: {
      ...(i % 2 ? reply : { role: "user" }),
      ...(typeof text === "string" ? { content: [{ type: "text", text }] } : text),
      timestamp: i + 1,
    },
  }));
  const lines = [{ type: "session", version: 3, id, timestamp, cwd: world.project }, ...entries];
  world.write(
    join(world.sessionDir, `2026-01-01T00-00-00-000Z_${id}.jsonl`),
    lines.map((line) => JSON.stringify(line) + "\n").join(""),
  );
  return id;
}

/** Questions, and answers with a list and some code, each with its number. */
export function conversation(messages: number) {
  return Array.from({ length: messages }, (_, i) =>
    i % 2
      ? `Answer ${i} has **three** parts, which take a line or two to explain:\n\n- read \`file${i}.go\`\n- change it\n- test it\n\n\`\`\`go\nfunc step${i}() error {\n\treturn nil\n}\n\`\`\``
      : `Question ${i}?`,
  );
}
