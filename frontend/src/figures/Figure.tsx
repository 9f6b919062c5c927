import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import { useNavigate } from "react-router";
import { download, fileName } from "../lib/download";
import { useWidth } from "../lib/hooks";
import { useTheme } from "../lib/theme";
import { Failure } from "../ui/states";
import { figureAsPng, figureAsSvg } from "./exportFigure";
import { Key } from "./Key";
import type { FigurePanel, FigureSpec } from "./model";
import { INKS } from "./palette";
import { PANEL_GAP, panelLayout, renderPanel } from "./render";

interface PanelProps {
  panel: FigurePanel;
  label: string;
  width: number;
  height: number;
}

function Panel({ panel, label, width, height }: PanelProps) {
  const holder = useRef<HTMLDivElement>(null);
  const pointedRun = useRef<number | undefined>(undefined);
  const theme = useTheme();
  const navigate = useNavigate();
  useLayoutEffect(() => {
    const svg = renderPanel(panel, INKS[theme], { width, height }, true);
    svg.addEventListener("input", () => {
      pointedRun.current = (svg.value as { runId?: number } | null)?.runId;
      svg.style.cursor = pointedRun.current ? "pointer" : "";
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
          if (pointerType === "mouse" && button === 0 && pointedRun.current) {
            void navigate(`/runs/${pointedRun.current}`);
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
    mutationFn: async (format: "svg" | "png") =>
      download(
        fileName(figure.title, format),
        format === "svg" ? figureAsSvg(figure) : await figureAsPng(figure),
      ),
  });
  return (
    <figure className="figure plate" aria-label={figure.title}>
      <div className="figure-head">
        <h2>{figure.title}</h2>
        <div className="actions">
          {(["svg", "png"] as const).map((format) => (
            <button key={format} type="button" className="button small" onClick={() => save.mutate(format)}>
              <Download aria-hidden /> {format.toUpperCase()}
            </button>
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
