import { count } from "../lib/format";

/** The server's limit, checked here too so that a huge file is never read. */
const MAX_FILE_BYTES = 16 << 20;

export const VARIANT_MANIFEST = "variant.toml";

/** In base64, by name. */
export type Files = Record<string, string>;

export function checkSize(file: File): File {
  if (file.size <= MAX_FILE_BYTES) return file;
  throw new Error(`${file.name} is larger than the limit of ${count(MAX_FILE_BYTES)} bytes`);
}

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(/base64,([^,]*)$/.exec(String(reader.result))?.[1] ?? "");
    reader.onerror = () =>
      reject(new Error(`${file.name} cannot be read; if it has changed, choose it again`));
    reader.readAsDataURL(file);
  });
}

/** A file of a chosen folder keeps its path within that folder. */
export const pathOf = (file: File) => file.webkitRelativePath.split("/").slice(1).join("/") || file.name;

export async function readNamed(named: [string, File][]): Promise<Files> {
  named.forEach(([, file]) => checkSize(file));
  return Object.fromEntries(await Promise.all(named.map(async ([path, file]) => [path, await base64(file)])));
}

export async function readFiles(files: File[]): Promise<Files> {
  const paths = files.map(pathOf);
  const twice = paths.find((path, index) => paths.indexOf(path) !== index);
  if (twice) throw new Error(`Two of these files are named ${twice}. Add them one at a time, or as a folder`);
  return readNamed(files.map((file) => [pathOf(file), file]));
}

export const isHidden = (path: string) => /(^|\/)\./.test(path);
export const isSource = (name: string) => /\.(c|S|s|o|a)$/.test(name);
export const decodedSize = (encoded: string) => Math.floor((encoded.replace(/=+$/, "").length * 3) / 4);
