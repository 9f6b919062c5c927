import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { use } from "react";
import { unique } from "../lib/collections";
import { Button } from "../ui/buttons";
import { Refusal } from "../ui/states";
import { asList } from "./draft";
import { Attach, type BenchProps, FieldGroup, PickButton } from "./fields";
import { VARIANT_MANIFEST } from "./files";
import { folderOf, neededFiles } from "./folders";

export function VariantFoldersField({ bench, change }: BenchProps) {
  const folders = asList(bench.variant_folders);
  const attach = use(Attach);
  const add = useMutation({
    mutationFn: async (picked: File[]) => {
      const offered = folderOf(picked, true);
      const folder = offered.name;
      if (!offered.files.has(`${folder}/${VARIANT_MANIFEST}`))
        throw new Error(`${folder} has no ${VARIANT_MANIFEST}`);
      attach({
        files: await neededFiles({ bench: [{ family: bench.family, variant_folders: [folder] }] }, offered),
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
        {bench.firmware && (
          <Button look="small" onClick={() => change({ firmware: undefined })}>
            Firmware tree <span className="name">{bench.firmware}</span> <X aria-label="Remove" />
          </Button>
        )}
        <Refusal text={add.error?.message} />
      </div>
    </FieldGroup>
  );
}
