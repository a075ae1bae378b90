// The layout of the data folder, and its format version.

import { statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writeAtomically } from "./files.ts";

const FORMAT = "1";

export class DataFolderError extends Error {}

export interface DataFolder {
  /** Evicts, and may be deleted at any time. */
  readonly cache: string;
  /** The object store, unless that is a bucket. */
  readonly root: string;
  /** Problems from a bucket. They may be deleted while no job runs. */
  readonly copies: string;
  /** A worker touches it while it is well. */
  readonly heartbeat: string;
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
  const [cache, copies, heartbeat, redis] = ["cache", "copies", "heartbeat", "redis"].map((name) =>
    join(root, name),
  );
  return { root, cache, copies, heartbeat, redis } as DataFolder;
}
