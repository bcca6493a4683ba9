/** Replaces the tokens from start up to end. */
export interface Change {
  start: number;
  end: number;
  text: string;
}

/** Past this many differing tokens, all between the first and the last of them is one change. */
const maxDistance = 2000;

const lines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const words = (text: string): string[] => text.match(/[\p{L}\p{N}_]+|\r\n|[^]/gu) ?? [];

/** Myers's algorithm. Returns the places of the tokens that both have, the last first. */
function common(a: string[], b: string[]): [number, number][] {
  const rounds: Int32Array[] = [];
  const reach = (d: number, k: number): number => rounds[d]?.[k + d] ?? 0;
  const from = (d: number, k: number): number =>
    k === -d || (k !== d && reach(d - 1, k - 1) < reach(d - 1, k + 1)) ? k + 1 : k - 1;
  const entry = (d: number, k: number): number => reach(d - 1, from(d, k)) + (from(d, k) < k ? 1 : 0);
  const retrace = (last: number): [number, number][] => {
    const pairs: [number, number][] = [];
    for (let d = last, k = a.length - b.length; d >= 0; k = from(d--, k))
      for (let x = reach(d, k) - 1; x >= entry(d, k); x--) pairs.push([x, x - k]);
    return pairs;
  };
  for (let d = 0; d <= maxDistance; d++) {
    const round = new Int32Array(2 * d + 1);
    rounds.push(round);
    for (let k = -d; k <= d; k += 2) {
      let x = entry(d, k);
      while (x < a.length && a[x] === b[x - k]) x++;
      round[k + d] = x;
      if (x === a.length && x - k === b.length) return retrace(d);
    }
  }
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return Array.from({ length: head + tail }, (_, i) =>
    i < tail ? [a.length - 1 - i, b.length - 1 - i] : [head + tail - 1 - i, head + tail - 1 - i],
  );
}

function diff(a: string[], b: string[]): Change[] {
  const changes: Change[] = [];
  let [start, at] = [0, 0];
  for (const [end, to] of [...common(a, b).reverse(), [a.length, b.length] as const]) {
    if (end > start || to > at) changes.push({ start, end, text: b.slice(at, to).join("") });
    [start, at] = [end + 1, to + 1];
  }
  return changes;
}

function apply(tokens: string[], { start, end }: Omit<Change, "text">, changes: Change[]): string {
  let text = "";
  for (const change of changes) {
    text += tokens.slice(start, change.start).join("") + change.text;
    start = change.end;
  }
  return text + tokens.slice(start, end).join("");
}

/** The changes that make one text of another, by offsets. They are small, so that a caret keeps its place. */
export function editsBetween(before: string, after: string): Change[] {
  const within = (tokens: string[], changes: Change[], offset: number): Change[] => {
    const offsets = [offset];
    for (const token of tokens) offsets.push((offset += token.length));
    return changes.map(({ start, end, text }) => ({ start: offsets[start] ?? 0, end: offsets[end] ?? 0, text }));
  };
  return within(lines(before), diff(lines(before), lines(after)), 0).flatMap(({ start, end, text }) => {
    const old = words(before.slice(start, end));
    return within(old, diff(old, words(text)), start);
  });
}

/** Counts the characters of words that follow another word in one text than in the other. That needs no diff. */
function distance(a: string, b: string): number {
  const surplus = new Map<string, number>();
  const count = (text: string, sign: number): void =>
    words(text).forEach((word, i, all) => {
      const pair = `${all[i - 1] ?? ""}\0${word}`;
      surplus.set(pair, (surplus.get(pair) ?? 0) + sign * word.length);
    });
  count(a, 1);
  count(b, -1);
  return [...surplus.values()].reduce((sum, n) => sum + Math.abs(n), 0);
}

/** Of some texts, the first that is most like one. A save waits for this, and there may be dozens. */
export function nearest(text: string, first: string, ...others: string[]): string {
  const wanted = lines(text);
  const distances = [first, ...others].map(lines).map((old) => {
    const changes = diff(old, wanted);
    return changes.reduce((sum, { start, end, text }) => sum + distance(old.slice(start, end).join(""), text), 0);
  });
  return others[distances.indexOf(Math.min(...distances)) - 1] ?? first;
}

type Resolve = (base: string, mine: string, theirs: string) => string;

function combine(base: string[], mine: string[], theirs: string[], touchClashes: boolean, resolve: Resolve): string {
  const ours = diff(base, mine);
  const groups: { start: number; end: number; members: Change[] }[] = [];
  for (const change of [...ours, ...diff(base, theirs)].sort((a, b) => a.start - b.start || a.end - b.end)) {
    const last = groups.at(-1);
    const touches = last?.end === change.start && (touchClashes || last.start === change.end);
    if (last && (change.start < last.end || touches)) {
      last.end = Math.max(last.end, change.end);
      last.members.push(change);
    } else {
      groups.push({ ...change, members: [change] });
    }
  }
  const merged = groups.map((group) => {
    const { left = [], right = [] } = Object.groupBy(group.members, (c) => (ours.includes(c) ? "left" : "right"));
    const [old, a, b] = [apply(base, group, []), apply(base, group, left), apply(base, group, right)];
    return { ...group, text: a === old || a === b ? b : b === old ? a : resolve(old, a, b) };
  });
  return apply(base, { start: 0, end: base.length }, merged);
}

export const hasMarkers = (text: string): boolean => /^<{7} Yours\r?$/m.test(text);

/** Makes both sides' changes to a text. Where they change the same words, it keeps both between Git's markers. */
export function merge(base: string, mine: string, theirs: string, eol = "\n"): { text: string; clashes: boolean } {
  let clashes = false;
  // With one more line end, no last line lacks its own.
  const text = combine(lines(base + eol), lines(mine + eol), lines(theirs + eol), false, (old, a, b) => {
    const overlaps: string[] = [];
    const byWords = combine(words(old), words(a), words(b), true, (overlap) => (overlaps.push(overlap), overlap));
    if (overlaps.length === 0 && byWords.endsWith(eol)) return byWords;
    clashes = true;
    return `<<<<<<< Yours${eol}${a}=======${eol}${b}>>>>>>> On disk${eol}`;
  });
  return { text: text.slice(0, -eol.length), clashes };
}
