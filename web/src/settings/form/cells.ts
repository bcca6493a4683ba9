/** A place in a draft. Setting undefined takes the value out. */
export interface Cell {
  value: unknown;
  set: (value: unknown) => void;
}

/** Holds what was typed in place of a value, so that it is neither saved nor lost. */
export class Invalid {
  readonly typed: unknown;
  readonly problem: string;

  constructor(typed: unknown, problem: string) {
    this.typed = typed;
    this.problem = problem;
  }
}

const invalidTag = "\0invalid";

/** JSON in which an Invalid stays one. */
export function stringify(value: unknown): string {
  return JSON.stringify(value, (_, member: unknown) =>
    member instanceof Invalid ? { [invalidTag]: member.problem, typed: member.typed } : member,
  );
}

export function parse(text: string): unknown {
  return JSON.parse(text, (_, member: unknown) =>
    isObject(member) && invalidTag in member ? new Invalid(member.typed, String(member[invalidTag])) : member,
  );
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Invalid);
}

export const objectOf = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function textOf(value: unknown): string {
  return value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value);
}

/** The cell under a path of keys. An object goes when its last member does. */
export function at(cell: Cell, ...[key, ...deeper]: string[]): Cell {
  if (key === undefined) return cell;
  const object = objectOf(cell.value);
  const set = (value: unknown): void => {
    const members = Object.entries({ ...object, [key]: value }).filter(([, member]) => member !== undefined);
    cell.set(members.length > 0 ? Object.fromEntries(members) : undefined);
  };
  return at({ value: Object.hasOwn(object, key) ? object[key] : undefined, set }, ...deeper);
}

/** A cell for each object of a list, which `remove` takes out. */
export function elementsOf(cell: Cell): (Cell & { remove: () => void })[] {
  const list = listOf(cell.value);
  return list.map((value, index) => ({
    value,
    set: (changed) => cell.set(list.with(index, changed ?? {})),
    remove: () => cell.set(list.length > 1 ? list.toSpliced(index, 1) : undefined),
  }));
}

export function hasInvalid(value: unknown): boolean {
  return value instanceof Invalid || (typeof value === "object" && Object.values(value ?? {}).some(hasInvalid));
}

/** Equal as JSON, whatever the order of members. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isObject(a) && isObject(b)) return Object.keys({ ...a, ...b }).every((key) => same(a[key], b[key]));
  return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((one, i) => same(one, b[i]));
}
