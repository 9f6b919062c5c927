/** A folder on the user's disk. The server says which of its files a config needs, as it does for the CLI. */
import { ApiError, body, client } from "../api/client";
import type { Config } from "../api/types";
import { type Files, isHidden, pathOf, readNamed } from "./files";

export interface Folder {
  name: string;
  /** By the path that a config names it by. */
  files: Map<string, File>;
  /** What the last config needed, which the next will mostly need too. */
  lastNeeded: Files;
}

/** `withItsName` puts the folder's own name before every path. */
export function folderOf(picked: File[], withItsName = false): Folder {
  const name = picked[0]?.webkitRelativePath.split("/")[0] || "own";
  const visible = picked.filter((file) => !isHidden(pathOf(file)));
  const path = (file: File) => (withItsName ? `${name}/${pathOf(file)}` : pathOf(file));
  return { name, files: new Map(visible.map((file) => [path(file), file])), lastNeeded: {} };
}

/** Those of the folder that the config needs. The config's own `files` come first. */
export async function neededFiles(config: Config, folder: Folder): Promise<Files> {
  const names = [...folder.files.keys()];
  let read = folder.lastNeeded;
  for (;;) {
    const files = { ...read, ...config.files };
    const reply = await body(
      client.POST("/api/v1/configs/files", { body: { config: { ...config, files }, names } }),
    );
    const needed = reply.names.flatMap((name): [string, File][] => {
      const file = folder.files.get(name);
      return file && !Object.hasOwn(config.files ?? {}, name) ? [[name, file]] : [];
    });
    const unread = needed.filter(([name]) => !Object.hasOwn(read, name));
    if (!unread.length)
      return (folder.lastNeeded = Object.fromEntries(needed.map(([name]) => [name, read[name] ?? ""])));
    read = { ...read, ...(await readNamed(unread)) };
  }
}

/** For an error of `neededFiles`. `bench` is the number of the one that was sent alone. */
export function inWholeConfig(error: unknown, bench?: number): never {
  if (!(error instanceof ApiError && error.field)) throw error;
  const field = error.field
    .replace(/^config\./, "")
    .replace(/^bench\[\d+\]/, (own) => (bench ? `bench[${bench}]` : own));
  throw new ApiError(error.message, error.status, field);
}
