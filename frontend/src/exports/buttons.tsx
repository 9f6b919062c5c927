import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { explain } from "../api/client";
import type { RunSpec } from "../api/types";
import { download } from "../lib/download";
import { pairs, sentence } from "../lib/format";
import type { Changes } from "../lib/hooks";
import { OWN_FAMILIES } from "../lib/labels";
import { Button } from "../ui/buttons";
import { Refusal } from "../ui/states";
import { bundleOf, type BundleQuery, libraryOf } from "./files";

interface SaveProps {
  label: string;
  hint: string;
  fetch: () => Promise<File>;
}

/** A link would save the server's refusal as the file. */
function SaveButton({ label, hint, fetch }: SaveProps) {
  const save = useMutation({ mutationFn: () => fetch().then((file) => download(file.name, file)) });
  return (
    <>
      <Button title={hint} disabled={save.isPending} onClick={({ detail }) => detail <= 1 && save.mutate()}>
        <Download aria-hidden /> {label}
      </Button>
      <Refusal text={save.error && sentence(explain(save.error))} />
    </>
  );
}

export function BundleButton({ query }: { query: Changes }) {
  const filters = Object.fromEntries(
    Object.entries(query).filter(([key, value]) => key !== "sort" && value),
  ) as BundleQuery;
  return (
    <SaveButton
      label="Bundle"
      hint="The newest ok result of each case with its inputs, for maskbench replay on another machine"
      fetch={() => bundleOf(filters)}
    />
  );
}

type Case = Pick<RunSpec, "family" | "variant" | "shares" | "bindings" | "profile"> &
  Partial<
    Pick<RunSpec, "params" | "flags" | "variant_folders" | "firmware" | "scheme_code" | "profile_file">
  >;

/** Nothing for the user's own code or chip, which the server does not pack. */
export function LibraryButtons({ of }: { of: Case }) {
  const { family, variant, shares } = of;
  if (OWN_FAMILIES.includes(family) || of.variant_folders?.length || of.firmware || of.scheme_code)
    return null;
  const query = {
    family,
    variant,
    shares,
    param: pairs(of.params ?? {}),
    binding: pairs(of.bindings),
    flag: of.flags,
  };
  return (
    <>
      <SaveButton
        label="C library"
        hint="Standalone sources that take their masks from one function of yours"
        fetch={() => libraryOf(query)}
      />
      {!of.profile_file && (
        <SaveButton
          label="C library for the STM32 TRNG"
          hint={`Standalone sources that poll the generator of the ${of.profile} inline, as the measured code does`}
          fetch={() => libraryOf({ ...query, masks: "trng", profile: of.profile })}
        />
      )}
    </>
  );
}
