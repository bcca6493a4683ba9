/** Returns what takes a stream's chunks. It splits at LF alone: readline also splits at U+2028, which JSON may hold. */
export function byLine(hear: (line: string) => void): (chunk: string) => void {
  let begun = "";
  return (chunk) => {
    const lines = chunk.split("\n");
    lines[0] = begun + (lines[0] ?? "");
    begun = lines.pop() ?? "";
    lines.forEach((line) => hear(line));
  };
}
