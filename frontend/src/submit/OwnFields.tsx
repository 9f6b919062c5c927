import { X } from "lucide-react";
import { use } from "react";
import { unique } from "../lib/collections";
import { Button } from "../ui/buttons";
import { DefinesField } from "./DefinesField";
import { asList, asText } from "./draft";
import {
  Attach,
  AttachButton,
  AttachFolder,
  type BenchProps,
  FieldGroup,
  ParsedField,
  PickButton,
  TextField,
  textsOf,
} from "./fields";
import { type Files, isSource } from "./files";
import { folderOf } from "./folders";
import { SecretFields } from "./SecretFields";

/** From a folder with more, the user names those to run. */
const [MOST_SCHEMES_UNASKED, MOST_SOURCES_UNASKED] = [8, 100];

interface FileProps extends BenchProps {
  name: "elf" | "vectors";
  label: string;
  button: string;
  hint: string;
}

export function FileField({ button, bench, change, ...field }: FileProps) {
  const attach = use(Attach);
  const choose = (files: Files) =>
    attach({ files, isOnlyOne: true, naming: () => ({ [field.name]: Object.keys(files)[0] }) });
  return (
    <FieldGroup {...field}>
      <div className="chips">
        <AttachButton label={button} onRead={choose} />
        {bench[field.name] && (
          <Button look="small" onClick={() => change({ [field.name]: "" })}>
            <span className="name">{bench[field.name]}</span> <X aria-label="Remove" />
          </Button>
        )}
      </div>
    </FieldGroup>
  );
}

export function ElfFields({ bench, change }: BenchProps) {
  return (
    <>
      <FileField
        name="elf"
        label="Firmware"
        button="Choose an ELF file"
        hint="A Cortex-M4 image from any toolchain. It runs unmodified."
        {...{ bench, change }}
      />
      <TextField
        wide
        label="Function to call"
        hint="Leave it empty to boot from the vector table and capture the UART. With a name, only that function is measured, and r0 is reported."
        {...textsOf(bench, change)("call")}
      />
      {bench.call && (
        <>
          <TextField
            label="Arguments"
            placeholder="out, key, 16"
            hint="Up to four numbers, or symbols for their addresses."
            {...textsOf(bench, change)("arguments")}
          />
          <SecretFields {...{ bench, change }} />
        </>
      )}
    </>
  );
}

const items = (text: string) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

export function SchemeFolderFields({ bench, change }: BenchProps) {
  const attachFolder = use(AttachFolder);
  function choose(picked: File[]) {
    const folder = folderOf(picked, true);
    const schemes = [...folder.files.keys()].filter((path) => path.endsWith("/api.h"));
    attachFolder(folder, { scheme_folders: schemes.length > MOST_SCHEMES_UNASKED ? [] : [folder.name] });
  }
  return (
    <>
      <div className="chips wide">
        <PickButton label="Choose a checkout or a scheme's folder" many="folder" onPick={choose} />
        <span className="hint">
          Of pqm4, mupq or PQClean. Only the files that the schemes need are sent. A browser leaves out links,
          which pqm4 has many of, so choose a copy made with <code>cp -rL</code>.
        </span>
      </div>
      <ParsedField
        wide
        name="scheme_folders"
        label="Schemes"
        placeholder="pqm4/crypto_kem/ml-kem-768/*"
        hint="Folders or patterns, which begin with the name of the folder that you chose."
        value={asText(bench.scheme_folders)}
        onChange={(text) => change({ scheme_folders: items(text) })}
      />
      <DefinesField {...{ bench, change }} />
      <FileField
        name="vectors"
        label="Known-answer vectors"
        button="Choose a vector file"
        hint="Optional: JSON, NIST .rsp, ACVP or Wycheproof."
        {...{ bench, change }}
      />
    </>
  );
}

export function OwnCodeFields({ bench, change }: BenchProps) {
  const sources = asList(bench.sources);
  const attach = use(Attach);
  const add = (files: Files) =>
    attach({
      files,
      naming: (picked, before) => ({
        sources: unique([...asList(before.sources), ...Object.keys(picked.files).filter(isSource)]),
      }),
    });
  const attachFolder = use(AttachFolder);
  function addFolder(picked: File[]) {
    const folder = folderOf(picked);
    const found = [...folder.files.keys()].filter((name) => /\.[cSs]$/.test(name)).sort();
    attachFolder(
      folder,
      found.length > MOST_SOURCES_UNASKED ? {} : { sources: unique([...sources, ...found]) },
    );
  }
  return (
    <>
      <div className="chips wide">
        <AttachButton label="Add sources and headers" many="files" onRead={add} />
        <PickButton label="Add a folder" many="folder" onPick={addFolder} />
      </div>
      <TextField
        label="Function"
        placeholder="bench_my_add"
        hint={
          <>
            <code>int f(void)</code>, which returns 0 when its output is right.
          </>
        }
        {...textsOf(bench, change)("function")}
      />
      <ParsedField
        name="sources"
        label="Sources"
        placeholder="src/*.c, src/*.S"
        hint="Built with NSHARES defined."
        value={sources.join(", ")}
        onChange={(text) => change({ sources: items(text) })}
      />
      <ParsedField
        name="includes"
        label="Include folders"
        value={asText(bench.includes)}
        onChange={(text) => change({ includes: items(text) })}
      />
      <DefinesField {...{ bench, change }} />
      <SecretFields {...{ bench, change }} />
    </>
  );
}
