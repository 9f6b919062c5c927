import { useMemo } from "react";
import { useCatalogue } from "../api/queries";
import type { Point } from "../api/types";
import { type Rebound, reboundIn } from "./bindings";
import { type Row, toRows } from "./dimensions";

export function useRebound(): Rebound {
  const catalogue = useCatalogue().data;
  return useMemo(() => reboundIn(catalogue), [catalogue]);
}

export function useRows(points: readonly Point[] | undefined): Row[] {
  const rebound = useRebound();
  return useMemo(() => toRows(points ?? [], rebound), [points, rebound]);
}
