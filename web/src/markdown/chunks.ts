const shortest = 3000;
export const longestChunk = 10_000;

/**
 * Cuts text after line ends, into parts that are coloured and laid out one by one. It prefers the start of a top-level
 * declaration, where no string or comment is likely to be open.
 */
export function chunksOf(text: string): string[] {
  const chunks = [];
  for (let start = 0, end; start < text.length; start = end) {
    const window = text.slice(start + shortest, start + longestChunk);
    const gap = /\n\r?\n(?=\S)/.exec(window);
    if (gap) end = start + shortest + gap.index + gap[0].length;
    else if (start + longestChunk >= text.length) end = text.length;
    else if (window.includes("\n")) end = start + shortest + window.lastIndexOf("\n") + 1;
    else end = text.indexOf("\n", start + longestChunk) + 1 || text.length;
    chunks.push(text.slice(start, end));
  }
  return chunks;
}
