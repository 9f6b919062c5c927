import { plot } from "@observablehq/plot";
import type { FigurePanel } from "./model";
import type { Ink } from "./palette";

const NARROWEST_PANEL = 310;
export const PANEL_GAP = 20;

export function panelLayout(panels: number, width: number) {
  const fit = Math.max(1, Math.min(panels, 3, Math.floor(width / NARROWEST_PANEL)));
  const columns = panels === 4 && fit === 3 ? 2 : fit;
  const panelWidth = Math.floor((width - PANEL_GAP * (columns - 1)) / columns);
  const tallest = panels > columns ? 320 : 460;
  return {
    columns,
    width: panelWidth,
    height: Math.round(Math.min(tallest, Math.max(290, panelWidth * 0.75))),
  };
}

export function renderPanel(
  panel: FigurePanel,
  ink: Ink,
  { width, height }: { width: number; height: number },
  interactive: boolean,
) {
  const svg = plot({
    width,
    height,
    marginTop: 28,
    marginRight: 10,
    marginBottom: 42,
    marginLeft: 46,
    className: "plot",
    ...panel.draw(ink, width, interactive),
  });
  // Plot labels groups and paths that have no role, which ARIA forbids. The table of values speaks for them.
  for (const element of svg.querySelectorAll("[aria-label]")) {
    element.setAttribute("data-label", element.getAttribute("aria-label") ?? "");
    element.removeAttribute("aria-label");
  }
  svg.querySelector("style")?.remove();
  svg.removeAttribute("font-family");
  svg.setAttribute("font-size", "12");
  return svg;
}
