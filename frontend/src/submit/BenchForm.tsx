import { Trash2 } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { ApiError } from "../api/client";
import { fieldOf, tables } from "../api/tables";
import type { Bench, Catalogue } from "../api/types";
import { heading, sentence } from "../lib/format";
import { IconButton } from "../ui/buttons";
import { labelled, Segmented } from "../ui/controls";
import { Notice } from "../ui/states";
import { AnalysisFields } from "./AnalysisFields";
import { BindingFields } from "./BindingFields";
import { toFamily, toKind } from "./carrying";
import { FamilyField, ParamFields, VariantsField } from "./CatalogueFields";
import { asList, asText, kindOf, targetsOf } from "./draft";
import { BuildFields, ChipFields, TargetFields } from "./EnvironmentFields";
import { type BenchProps, Complaint, TextField } from "./fields";
import type { Files } from "./files";
import { ElfFields, OwnCodeFields, SchemeFolderFields } from "./OwnFields";
import { useCarrying } from "./useCarrying";
import { useOffer } from "./useOffer";
import { VariantFoldersField } from "./VariantFolders";
import "./submit.css";

const KINDS = labelled({
  family: "Catalogue",
  function: "Own code",
  scheme_folders: "Scheme folder",
  elf: "ELF file",
});
const BUILD_KEYS = ["toolchain", "opt", "flags", "max_cycles"] as const;

export const firstFamily = ({ families }: Catalogue) =>
  "a2b" in families ? "a2b" : (Object.keys(families)[0] ?? "");

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="part">
      <h3>{title}</h3>
      <div className="fields">{children}</div>
    </div>
  );
}

/** Opens by itself when it holds a value, or one of `keys` is at fault. */
function FoldedPart({
  title,
  keys,
  isSet,
  children,
}: {
  title: string;
  keys: string[];
  isSet: boolean;
  children: ReactNode;
}) {
  const { error, prefix } = use(Complaint);
  const [open, setOpen] = useState(isSet);
  const isAtFault = error instanceof ApiError && keys.some((key) => error.field?.startsWith(prefix + key));
  return (
    <details
      className="part"
      open={open || isAtFault}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>{title}</summary>
      <div className="fields">{children}</div>
    </details>
  );
}

/** Typing in one of the two replaces the other, which then shows the same counts. */
function ShareFields({ bench, change }: BenchProps) {
  const shifted = (value: Bench["shares"], step: number) =>
    asText(value).replace(/\d+/g, (number) => String(+number + step));
  const usual = { family: "2-4", function: "2-4", scheme_folders: "1", elf: "" }[kindOf(bench)];
  return (
    <>
      <TextField
        name="shares"
        label="Shares"
        placeholder={usual}
        hint="A range or a list. One share is unmasked."
        value={bench.shares == null ? shifted(bench.orders, 1) : asText(bench.shares)}
        onChange={(shares) => change({ shares, orders: undefined })}
      />
      <TextField
        name="orders"
        label="Orders"
        placeholder={shifted(usual, -1)}
        hint="The same, less one."
        value={bench.orders == null ? shifted(bench.shares, -1) : asText(bench.orders)}
        onChange={(orders) => change({ orders, shares: undefined })}
      />
    </>
  );
}

interface Props extends BenchProps {
  title: string;
  catalogue: Catalogue;
  files: Files;
  replace: (bench: Bench) => void;
  remove?: () => void;
}

export function BenchForm({ title, replace, remove, bench, change, files, catalogue: installed }: Props) {
  const { catalogue, offer, fresh } = useOffer(installed, bench, files);
  const { dropped, carry } = useCarrying({ bench, change, replace, offer: fresh });
  const props = { bench, change, catalogue };
  const kind = kindOf(bench);
  const { firmware, names } = targetsOf(bench);
  const analyses = tables.analyses.filter(
    ({ name, targets }) => fieldOf(bench, name) || names.some((target) => targets.includes(target)),
  );
  return (
    <section className="bench plate" aria-label={title}>
      <div className="bench-head">
        <h2>{title}</h2>
        <div className="actions">
          <Segmented
            look="bare"
            label="What to run"
            options={KINDS}
            value={kind}
            onChange={(next) => carry(toKind(bench, next, firstFamily(catalogue)))}
          />
          {remove && <IconButton icon={Trash2} label={`Remove ${title}`} onClick={remove} />}
        </div>
      </div>
      {dropped.length > 0 && (
        <div className="part">
          <Notice tone="warn" title="Not kept, since it does not apply here">
            {sentence(dropped.join("; "))}.
          </Notice>
        </div>
      )}
      <Part title="Subject">
        {kind === "family" && (
          <>
            <FamilyField {...props} onChoose={(family) => carry(toFamily(bench, family))} />
            <VariantsField {...props} />
            <VariantFoldersField {...props} />
          </>
        )}
        {kind === "function" && <OwnCodeFields {...props} />}
        {kind === "scheme_folders" && <SchemeFolderFields {...props} />}
        {kind === "elf" && <ElfFields {...props} />}
      </Part>
      {(kind !== "elf" || Boolean(bench.secrets?.length)) && (
        <Part title="Sweep">
          <ShareFields {...props} />
          <ParamFields {...props} />
        </Part>
      )}
      <Part title={firmware ? "Chip" : "Circuit"}>
        <TargetFields {...props} />
        {firmware && <ChipFields {...props} />}
      </Part>
      {kind === "family" && (
        <FoldedPart title="Bindings" keys={["bindings"]} isSet={Object.keys(bench.bindings ?? {}).length > 0}>
          <BindingFields {...props} offer={offer} />
        </FoldedPart>
      )}
      {kind !== "scheme_folders" &&
        analyses.map((analysis) => (
          <FoldedPart
            key={analysis.name}
            title={heading(analysis.name)}
            keys={[analysis.name]}
            isSet={Boolean(fieldOf(bench, analysis.name))}
          >
            <AnalysisFields {...props} analysis={analysis} />
          </FoldedPart>
        ))}
      {firmware && (
        <FoldedPart
          title="Build and limits"
          keys={[...BUILD_KEYS, "seed"]}
          isSet={
            BUILD_KEYS.some((key) => asList(bench[key]).length) || !["", "1"].includes(asText(bench.seed))
          }
        >
          <BuildFields {...props} />
        </FoldedPart>
      )}
    </section>
  );
}
