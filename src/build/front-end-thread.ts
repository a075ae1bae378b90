// The thread in which large sources are compiled.

import { parentPort } from "node:worker_threads";
import { type FrontEndResult, type FrontEndTask, runFrontEnd } from "./front-end-task.ts";

parentPort?.on("message", (task: FrontEndTask) => {
  const { generation } = task;
  if (!generation) answer(runFrontEnd(task));
  // A rejection ends the thread with an error, as a throw would.
  else
    void import("./generate-task.ts").then(({ runGeneration }) =>
      answer(runGeneration(task, generation)),
    );
});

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
