import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useSearchParams } from "react-router";
import type { Option } from "../ui/controls";

export function useDebounced<Value>(value: Value, milliseconds: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

export function useWidth<Target extends HTMLElement>() {
  const ref = useRef<Target>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

/** Whether a job or run could have this id. */
export const isId = (text: string) => /^\d{1,15}$/.test(text);

export type Changes = Record<string, string | readonly string[] | null>;

export const readerOf = (search: URLSearchParams) => ({
  search,
  /** The first choice is the default, and stands in for any value that is not a choice. */
  choice: <Choice extends string>(key: string, choices: readonly Choice[]) =>
    choices.find((choice) => choice === search.get(key)) ?? (choices[0] as Choice),
});
export type UrlReader = ReturnType<typeof readerOf>;

/** The state of a view, kept in its URL. */
export function useUrlState() {
  const [search, setSearch] = useSearchParams();
  return useMemo(() => {
    const reader = readerOf(search);
    function update(changes: Changes, options?: { replace: boolean }): void {
      const next = new URLSearchParams(location.search);
      for (const [key, value] of Object.entries(changes)) {
        next.delete(key);
        for (const item of [value ?? []].flat()) next.append(key, item);
      }
      setSearch(next, options);
    }
    /** The props of a control whose value is this key's. Using it makes the `others` changes too. */
    function control<Value extends string>(key: string, options: Option<Value>[], others?: Changes) {
      const values = options.map(({ value }) => value);
      const onChange = (value: Value) => update({ [key]: value, ...others });
      return { options, value: reader.choice(key, values), onChange };
    }
    /** The `sort` of a `DataTable`. */
    const sort = (byDefault: string) => ({
      by: search.get("sort") ?? byDefault,
      onChange: (by: string) => update({ sort: by }),
    });
    return { ...reader, update, control, sort };
  }, [search, setSearch]);
}

export type UrlState = ReturnType<typeof useUrlState>;

/** Writes the defaults that depend on today's results into the URL, so that its link outlives them. */
export function usePinned(defaults: Record<string, string | undefined>): void {
  const url = useUrlState();
  useEffect(() => {
    const unsaid = Object.entries(defaults).filter(([key, value]) => value && !url.search.has(key));
    if (unsaid.length) url.update(Object.fromEntries(unsaid) as Changes, { replace: true });
  });
}

export function link(path: string, query: Changes): string {
  const entries = Object.entries(query).flatMap(([key, value]) =>
    [value ?? []].flat().map((item) => [key, item]),
  );
  return entries.length ? `${path}?${new URLSearchParams(entries)}` : path;
}
