// The layout of the data folder, and its format version.

import { statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writeAtomically } from "./files.ts";

const FORMAT = "1";

export class DataFolderError extends Error {}

export interface DataFolder {
  /** Evicts, and may be deleted at any time. */
  readonly cache: string;
  /** Never evicted, and never served by hash. */
  readonly kept: string;
  /** The large sources of jobs that have not finished. */
  readonly spool: string;
  readonly redis: string;
}

export function openDataFolder(root: string): DataFolder {
  const marker = join(root, "kiln-format");
  let format: string | undefined;
  try {
    format = readIfPresent(marker)?.toString().trim();
    if (format === undefined) writeAtomically(marker, `${FORMAT}\n`, true);
  } catch (error) {
    const reason = (error as Error).message;
    throw new DataFolderError(
      `cannot use the data folder (${reason}); set KILN_DATA_DIR to another`,
    );
  }
  // What another user wrote here, the owner's server could not read.
  const { uid } = statSync(marker);
  if (uid !== process.getuid?.()) {
    throw new DataFolderError(
      `the data folder ${root} belongs to the user with id ${uid}; run Kiln as that user`,
    );
  }
  if (format !== undefined && format !== FORMAT) {
    throw new DataFolderError(
      `the data folder ${root} has format ${format}, and this Kiln reads format ${FORMAT}; upgrade Kiln, or set KILN_DATA_DIR to another`,
    );
  }
  const [cache, kept, spool, redis] = ["cache", "kept", "spool", "redis"].map((name) =>
    join(root, name),
  );
  return { cache, kept, spool, redis } as DataFolder;
}
