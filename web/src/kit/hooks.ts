import type { ComponentType, VNode } from "preact";
import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { report } from "./toasts";

export interface Loaded<T> {
  /** The last result, which stays while the next one loads. */
  value?: T;
  error?: unknown;
  reload: () => void;
}

/** Runs `load` now and whenever an input changes, and calls off the run before. */
export function useLoad<T>(load: (abort: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [outcome, setOutcome] = useState<{ value?: T; error?: unknown }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const wanted = new AbortController();
    load(wanted.signal).then(
      (value) => wanted.signal.aborted || setOutcome({ value }),
      (error: unknown) => wanted.signal.aborted || setOutcome({ error }),
    );
    return () => wanted.abort();
  }, [...inputs, round]);
  return { ...outcome, reload: () => setRound((n) => n + 1) };
}

/** The time, renewed every so often. */
export function useNow(everyMs: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((n) => n + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** A component whose code is fetched when it is first drawn. */
export function lazy<P extends object>(load: () => Promise<ComponentType<P>>): ComponentType<P> {
  let component: ComponentType<P> | undefined;
  return function Lazy(props: P): VNode<P> | null {
    const [, redraw] = useState(false);
    useEffect(() => {
      if (component) return;
      load().then((loaded) => {
        component = loaded;
        redraw(true);
      }, report);
    }, []);
    return component ? h(component, props) : null;
  };
}
