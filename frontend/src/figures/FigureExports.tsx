import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { figureAsPdf, hasPdf, tableAs } from "../exports/files";
import { download, fileName } from "../lib/download";
import { useUrlState } from "../lib/hooks";
import { Button } from "../ui/buttons";
import { Checkbox } from "../ui/controls";
import { Failure } from "../ui/states";
import { figureAsPng, figureAsSvg } from "./exportFigure";
import type { FigureSpec } from "./model";

interface Format {
  label: string;
  suffix: string;
  make: (figure: FigureSpec, caption: boolean) => Blob | Promise<Blob>;
}

const FORMATS: Format[] = [
  { label: "SVG", suffix: "svg", make: figureAsSvg },
  { label: "PNG", suffix: "png", make: figureAsPng },
  { label: "PDF", suffix: "pdf", make: figureAsPdf },
  { label: "CSV", suffix: "csv", make: (figure) => tableAs("csv", figure) },
  { label: "LaTeX", suffix: "tex", make: (figure) => tableAs("latex", figure) },
  { label: "Markdown", suffix: "md", make: (figure) => tableAs("markdown", figure) },
];

/** Every file is made from the very figure that is on the page. */
export function FigureExports({ figure }: { figure: FigureSpec }) {
  const url = useUrlState();
  const caption = url.search.get("caption") !== "no";
  const save = useMutation({
    mutationFn: async ({ suffix, make }: Format) =>
      download(fileName(figure.title, suffix), await make(figure, caption)),
  });
  return (
    <>
      <div className="actions">
        <span title="Whether the SVG, PNG and PDF show the title, notes and provenance">
          <Checkbox
            checked={caption}
            onChange={(wanted) => url.update({ caption: wanted ? null : "no" }, { replace: true })}
          >
            With caption
          </Checkbox>
        </span>
        <Download aria-hidden />
        {FORMATS.filter(({ suffix }) => suffix !== "pdf" || hasPdf(figure)).map((format) => (
          <Button key={format.suffix} look="small" onClick={() => save.mutate(format)}>
            {format.label}
          </Button>
        ))}
      </div>
      <Failure error={save.error} title="The figure could not be saved" />
    </>
  );
}
