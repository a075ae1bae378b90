// The thread in which large sources are compiled.

import { parentPort } from "node:worker_threads";
import { type FrontEndTask, runFrontEnd } from "./front-end-task.ts";

parentPort?.on("message", (task: FrontEndTask) => {
  const result = runFrontEnd(task);
  // A small Buffer shares its memory with others, and cannot be handed over.
  const whole =
    result.value?.outputs.filter(({ length, buffer }) => length === buffer.byteLength) ?? [];
  parentPort?.postMessage(
    result,
    whole.map(({ buffer }) => buffer as ArrayBuffer),
  );
});
