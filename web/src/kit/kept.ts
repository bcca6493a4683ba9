import { useMemo, useState } from "preact/hooks";

/** State that outlives a reload of this tab. It must be JSON, and no secret. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const [, redraw] = useState({});
  const kept = useMemo(() => {
    const stored = sessionStorage.getItem(key);
    return { value: stored === null ? initial : (JSON.parse(stored) as T) };
  }, [key]);
  const keep = (value: T): void => {
    kept.value = value;
    redraw({});
    if (value === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
  };
  return [kept.value, keep];
}
