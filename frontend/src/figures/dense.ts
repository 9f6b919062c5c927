/** A panel of very many points, drawn with two elements for each series in place of one for each point. */
import type * as Plot from "@observablehq/plot";
import { colourOf, type Ink, markerOf } from "./palette";

export const MOST_MARKERS = 400;
const RADIUS = 2.4;

interface Place {
  x: number;
  y: number;
}

interface Drawn {
  slot: number;
  dash?: string;
  hollow?: boolean;
  marks: Place[];
}

function element(name: string, attributes: Record<string, string | undefined>, children: Element[] = []) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) if (value) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

const tenths = (value: number) => Math.round(10 * value) / 10;

/** From the centre of a marker around its corners. */
function outlineOf(slot: number): string {
  const corners = markerOf(slot, RADIUS);
  const steps = corners.map(([x, y], index) => {
    const [fromX, fromY] = corners[index - 1] ?? [0, 0];
    return `${index ? "l" : "m"}${tenths(x - fromX)},${tenths(y - fromY)}`;
  });
  return `${steps.join("")}z`;
}

export const denseSeries =
  (series: Drawn[], ink: Ink, joined: boolean): Plot.RenderFunction =>
  (_index, { x, y }) => {
    const [lines, markers]: [Element[], Element[]] = [[], []];
    for (const { slot, dash, hollow, marks } of series) {
      const places = marks.map((mark) => `${tenths(x?.(mark.x))},${tenths(y?.(mark.y))}`);
      const [colour, outline] = [colourOf(slot, ink), outlineOf(slot)];
      if (joined && places.length)
        lines.push(element("path", { d: `M${places.join("L")}`, stroke: colour, "stroke-dasharray": dash }));
      const d = places.map((place) => `M${place}${outline}`).join("");
      markers.push(element("path", hollow ? { d, stroke: colour, fill: "none" } : { d, fill: colour }));
    }
    return element("g", {}, [
      element("g", { "aria-label": "line", fill: "none", "stroke-width": "1.2" }, lines),
      element("g", { "aria-label": "dots" }, markers),
    ]);
  };
