import { useLayoutEffect, useRef } from "react";
import { useNavigate } from "react-router";
import { useWidth } from "../lib/hooks";
import { useTheme } from "../lib/theme";
import { FigureExports } from "./FigureExports";
import { Key } from "./Key";
import { type FigurePanel, type FigureSpec, notesOf } from "./model";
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
  return (
    <figure className="figure plate" aria-label={figure.title}>
      <div className="figure-head">
        <h2>{figure.title}</h2>
        <FigureExports figure={figure} />
      </div>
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
        {notesOf(figure).map((note) => (
          <p key={note} className="figure-note">
            {note}
          </p>
        ))}
        <p>{figure.provenance}</p>
      </figcaption>
    </figure>
  );
}
