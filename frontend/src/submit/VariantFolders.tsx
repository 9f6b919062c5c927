import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { use } from "react";
import { unique } from "../lib/collections";
import { Button } from "../ui/buttons";
import { Refusal } from "../ui/states";
import { asList } from "./draft";
import { Attach, type BenchProps, FieldGroup, PickButton } from "./fields";
import { isSourceOrHeader, readFiles } from "./files";

const MANIFEST = "variant.toml";

export function VariantFoldersField({ bench, change }: BenchProps) {
  const folders = asList(bench.variant_folders);
  const attach = use(Attach);
  const add = useMutation({
    mutationFn: async (picked: File[]) => {
      const folder = picked[0]?.webkitRelativePath.split("/")[0] || "own";
      const isHidden = ({ webkitRelativePath }: File) => webkitRelativePath.includes("/.");
      const files = await readFiles(
        picked.filter((file) => !isHidden(file) && (isSourceOrHeader(file.name) || file.name === MANIFEST)),
      );
      if (!(MANIFEST in files)) throw new Error(`${folder} has no ${MANIFEST}`);
      const named = Object.entries(files).map(([name, contents]) => [`${folder}/${name}`, contents]);
      attach({
        files: Object.fromEntries(named),
        folder,
        naming: (settled, before) => ({
          variant_folders: unique([...asList(before.variant_folders), settled.folder ?? folder]),
        }),
      });
    },
  });
  return (
    <FieldGroup
      name="variant_folders"
      label="Your own variants"
      hint="A folder with a variant.toml, as “maskbench new” makes it. It joins its family above, or under Bindings."
    >
      <div className="chips">
        <PickButton label="Add a variant folder" many="folder" onPick={add.mutate} />
        {folders.map((folder) => (
          <Button
            key={folder}
            look="small"
            onClick={() => change({ variant_folders: folders.filter((each) => each !== folder) })}
          >
            <span className="name">{folder}</span> <X aria-label="Remove" />
          </Button>
        ))}
        <Refusal text={add.error?.message} />
      </div>
    </FieldGroup>
  );
}
