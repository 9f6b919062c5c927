import { type FigureSpec, type LegendEntry, notesOf } from "./model";
import { colourOf, INKS, markerPath } from "./palette";
import { PANEL_GAP, panelLayout, renderPanel } from "./render";

const SVG = "http://www.w3.org/2000/svg";
const FONT = "Helvetica, Arial, sans-serif";
const MARGIN = 16;
const KEY_WIDTH = 38;
const PNG_SCALE = 3;
// Exports go onto paper, whatever the theme of the page.
const ink = INKS.light;

function add(parent: Element, name: string, attributes: Record<string, string | number | undefined>) {
  const child = parent.appendChild(document.createElementNS(SVG, name));
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) child.setAttribute(key, String(value));
  }
  return child;
}

function textWidth(text: string, size: number, weight = 400): number {
  const context = document.createElement("canvas").getContext("2d");
  if (!context) return text.length * size * 0.6;
  context.font = `${weight} ${size}px ${FONT}`;
  return context.measureText(text).width;
}

interface Paragraph {
  x: number;
  y: number;
  width: number;
  size: number;
  weight?: number;
  fill?: string;
}

/** Writes wrapped text below `y`, and returns where it ends. */
function paragraph(parent: Element, text: string, { x, y, width, size, weight, fill = ink.text }: Paragraph) {
  const lines: string[] = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer, size, weight) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  lines.forEach((line, index) => {
    const baseline = y + size * (1 + 1.35 * index);
    add(parent, "text", { x, y: baseline, fill, "font-size": size, "font-weight": weight }).textContent =
      line;
  });
  return y + lines.length * size * 1.35;
}

function drawKey(parent: Element, { slot, shape, dash, hollow }: LegendEntry, x: number, y: number): void {
  const key = add(parent, "g", { transform: `translate(${x + 16},${y + 8})` });
  const stroke = colourOf(slot, ink);
  if (shape === "block") {
    add(key, "rect", { x: 2, y: -6, width: 12, height: 12, fill: stroke });
    return;
  }
  if (shape === "line") {
    const line = { "stroke-width": 1.6, "stroke-dasharray": dash, "stroke-linecap": "round" };
    add(key, "path", { d: "M-16,0H16", stroke, ...line });
  }
  add(key, "path", { d: markerPath(slot, 3.8), stroke, fill: hollow ? ink.paper : stroke });
}

function drawLegend(svg: Element, entries: LegendEntry[], top: number, width: number): number {
  const legend = add(svg, "g", { "data-label": "legend" });
  const widest = Math.max(0, ...entries.map(({ label }) => textWidth(label, 12))) + KEY_WIDTH + 16;
  const columns = Math.max(1, Math.floor(width / widest));
  const step = Math.min(width, widest);
  let [rowTop, bottom] = [top, top];
  entries.forEach((entry, index) => {
    const x = MARGIN + (index % columns) * step;
    if (index % columns === 0) rowTop = bottom + 3;
    drawKey(legend, entry, x, rowTop);
    const place = { x: x + KEY_WIDTH, y: rowTop, width: step - KEY_WIDTH, size: 12 };
    bottom = Math.max(bottom, paragraph(legend, entry.label, place));
  });
  return bottom;
}

function drawPanels(svg: Element, figure: FigureSpec, top: number, width: number): number {
  const layout = panelLayout(figure.panels.length, width);
  let y = top;
  for (let first = 0; first < figure.panels.length; first += layout.columns) {
    const row = figure.panels
      .slice(first, first + layout.columns)
      .map((panel, column) => ({ panel, x: MARGIN + column * (layout.width + PANEL_GAP) }));
    const heading = { y, width: layout.width, size: 12, weight: 700 };
    const below = Math.max(...row.map(({ panel, x }) => paragraph(svg, panel.title, { x, ...heading })));
    for (const { panel, x } of row) {
      const group = add(svg, "g", {
        transform: `translate(${x},${below})`,
        fill: ink.text,
        "font-size": 12,
        "text-anchor": "middle",
      });
      group.append(...renderPanel(panel, ink, layout, false).children);
    }
    y = below + layout.height + 10;
  }
  return y;
}

/** One SVG that needs no style sheet or script. Without a caption, only its metadata has title and notes. */
function compose(figure: FigureSpec, caption: boolean) {
  const footer = [...notesOf(figure), figure.provenance];
  const inner = [560, 760, 1000, 760][figure.panels.length - 1] ?? 1000;
  const svg = document.createElementNS(SVG, "svg");
  add(svg, "title", {}).textContent = figure.title;
  add(svg, "desc", {}).textContent = footer.join(" ");
  add(svg, "rect", { width: "100%", height: "100%", fill: ink.paper });
  const block = { x: MARGIN, width: inner };
  let y = caption ? paragraph(svg, figure.title, { ...block, y: MARGIN, size: 14, weight: 700 }) + 8 : MARGIN;
  y = drawLegend(svg, figure.legend, drawPanels(svg, figure, y, inner), inner) + 10;
  for (const text of caption ? footer : []) {
    y = paragraph(svg, text, { ...block, y, size: 10, fill: ink.faint });
  }
  const [width, height] = [inner + 2 * MARGIN, Math.ceil(y + MARGIN)];
  const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT };
  for (const [key, value] of Object.entries(attributes)) svg.setAttribute(key, String(value));
  const text = new XMLSerializer()
    .serializeToString(svg)
    // Not every converter resolves currentColor, and XML cannot hold control characters.
    .replaceAll('="currentColor"', `="${ink.text}"`)
    .replace(/(?![\n\t])\p{Cc}/gu, "\ufffd");
  return { blob: new Blob([text], { type: "image/svg+xml" }), width, height };
}

export const figureAsSvg = (figure: FigureSpec, caption: boolean): Blob => compose(figure, caption).blob;

export async function figureAsPng(figure: FigureSpec, caption: boolean): Promise<Blob> {
  const { blob, width, height } = compose(figure, caption);
  const image = new Image();
  image.src = URL.createObjectURL(blob);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(width * PNG_SCALE, height * PNG_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}
