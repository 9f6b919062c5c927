import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import { useNavigate } from "react-router";
import { figureAsPdf, hasPdf, tableAs } from "../exports/files";
import { download, fileName } from "../lib/download";
import { useWidth } from "../lib/hooks";
import { useTheme } from "../lib/theme";
import { Button } from "../ui/buttons";
import { Failure } from "../ui/states";
import { figureAsPng, figureAsSvg } from "./exportFigure";
import { Key } from "./Key";
import type { FigurePanel, FigureSpec } from "./model";
import { INKS } from "./palette";
import { PANEL_GAP, panelLayout, renderPanel } from "./render";

const FORMATS = [
  { label: "SVG", suffix: "svg", make: figureAsSvg },
  { label: "PNG", suffix: "png", make: figureAsPng },
  { label: "PDF", suffix: "pdf", make: figureAsPdf },
  { label: "LaTeX", suffix: "tex", make: (figure: FigureSpec) => tableAs("latex", figure) },
  { label: "Markdown", suffix: "md", make: (figure: FigureSpec) => tableAs("markdown", figure) },
];

interface PanelProps {
  panel: FigurePanel;
  label: string;
  width: number;
  height: number;
}

function Panel({ panel, label, width, height }: PanelProps) {
  const holder = useRef<HTMLDivElement>(null);
  const target = useRef<string | undefined>(undefined);
  const theme = useTheme();
  const navigate = useNavigate();
  useLayoutEffect(() => {
    const svg = renderPanel(panel, INKS[theme], { width, height }, true);
    svg.addEventListener("input", () => {
      const pointed = svg.value as { runId?: number; to?: string } | null;
      target.current = pointed?.runId ? `/runs/${pointed.runId}` : pointed?.to;
      svg.style.cursor = target.current ? "pointer" : "";
    });
    holder.current?.append(svg);
    return () => svg.remove();
  }, [panel, theme, width, height]);
  return (
    <div className="panel">
      <div className="panel-title">{panel.title}</div>
      <div
        ref={holder}
        role="img"
        aria-label={label}
        style={{ height }}
        // A finger has no hover, so its tap shows the tip instead.
        onPointerUp={({ pointerType, button }) => {
          if (pointerType === "mouse" && button === 0 && target.current) {
            void navigate(target.current);
          }
        }}
      />
    </div>
  );
}

export function Figure({ figure }: { figure: FigureSpec }) {
  const [grid, available] = useWidth<HTMLDivElement>();
  const { columns, width, height } = panelLayout(figure.panels.length, available);
  const save = useMutation({
    mutationFn: async ({ suffix, make }: (typeof FORMATS)[number]) =>
      download(fileName(figure.title, suffix), await make(figure)),
  });
  return (
    <figure className="figure plate" aria-label={figure.title}>
      <div className="figure-head">
        <h2>{figure.title}</h2>
        <div className="actions">
          {FORMATS.filter(({ suffix }) => suffix !== "pdf" || hasPdf(figure)).map((format) => (
            <Button key={format.suffix} look="small" onClick={() => save.mutate(format)}>
              <Download aria-hidden /> {format.label}
            </Button>
          ))}
        </div>
      </div>
      <Failure error={save.error} title="The figure could not be saved" />
      <div
        ref={grid}
        className="panels"
        style={{ gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`, columnGap: PANEL_GAP }}
      >
        {available > 0 &&
          figure.panels.map((panel, index) => (
            <Panel key={index} {...{ panel, width, height }} label={`${figure.title}. ${panel.title}`} />
          ))}
      </div>
      <ul className="legend" aria-label="Legend">
        {figure.legend.map(({ label, ...key }) => (
          <li key={label} className="keyed">
            <Key {...key} />
            {label}
          </li>
        ))}
      </ul>
      <figcaption>
        {figure.notes.map((note) => (
          <p key={note} className="figure-note">
            {note}
          </p>
        ))}
        <p>{figure.provenance}</p>
      </figcaption>
    </figure>
  );
}
