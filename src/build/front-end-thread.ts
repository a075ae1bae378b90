// The thread for the work that front-end.ts does not do in place.

import { parentPort } from "node:worker_threads";
import { fileError } from "../compiler/source/diagnostic.ts";
import { type FrontEndResult, type FrontEndTask, load } from "./front-end-task.ts";

// A rejection ends the thread with an error, as a throw would.
parentPort?.on("message", (task: FrontEndTask) => void perform(task).then(answer));

async function perform(task: FrontEndTask): Promise<FrontEndResult> {
  const work = await load(task);
  try {
    return work();
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    const file = task.files[0]?.name ?? "";
    return { diagnostics: [fileError(file, "too-deep", "this is nested too deeply")] };
  }
}

/** The launcher's. It cannot wait for this thread's exit, which comes without notice. */
declare const keepCode: () => void;

function answer(result: FrontEndResult): void {
  keepCode();
  // A small Buffer shares its memory with others, and cannot be handed over.
  const whole =
    result.value?.outputs.filter(({ length, buffer }) => length === buffer.byteLength) ?? [];
  parentPort?.postMessage(
    result,
    whole.map(({ buffer }) => buffer as ArrayBuffer),
  );
}
