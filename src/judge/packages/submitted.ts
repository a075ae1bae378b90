// Picks a submission's files out of the folder or zip that a student handed in.

import { LIMITS } from "../../build/refusal.ts";
import type { InputFile } from "../../sandbox/staging.ts";
import { isZip, readZip, type Tree, TreeError, unwrapped } from "./tree.ts";

/** There is room for build output, which is left out afterwards. */
export const SUBMISSION_BOUNDS = { mib: LIMITS.requestBytes / 2 ** 20, files: 2000 };

/** What builds and virtual environments leave in a project's folder, and what no compiler reads. */
const NO_SOURCE = /^(target|cmake-build-[^/]*)\/|\.(o|obj|class|exe|pyc|pdf|docx)$|(^|\/)@/i;

/** `folder` is the part of their paths that the files' names leave out. */
export async function submittedIn(whole: Tree): Promise<{ files: InputFile[]; folder: string }> {
  const opened = await unzipped(whole);
  const tree = unwrapped(opened);
  const wanted = [...tree.files].filter(([name]) => !NO_SOURCE.test(name));
  if (wanted.reduce((sum, [, { size }]) => sum + size, 0) > LIMITS.requestBytes) {
    throw new TreeError(`it is larger than ${SUBMISSION_BOUNDS.mib} MiB`);
  }
  const [[path = ""], [name = ""]] = [opened.files.keys(), tree.files.keys()];
  return {
    files: wanted.map(([each, content]) => ({ name: each, content: content.read() })),
    folder: path.slice(0, path.length - name.length),
  };
}

/** Course platforms give each student a folder, which holds the zip that they uploaded. */
async function unzipped(tree: Tree): Promise<Tree> {
  const zips = [...tree.files].filter(([name]) => isZip(name));
  const [[, zip] = []] = zips;
  const isAllThereIs =
    zips.length === 1 &&
    [...tree.files.keys()].every((name) => /\.(zip|txt|md|html|pdf|docx)$/i.test(name));
  return zip && isAllThereIs && zip.size <= LIMITS.requestBytes
    ? readZip(zip.read(), SUBMISSION_BOUNDS)
    : tree;
}
