// The thread in which large sources are compiled.

import { parentPort } from "node:worker_threads";
import { type FrontEndTask, runFrontEnd } from "./front-end-task.ts";

parentPort?.on("message", (task: FrontEndTask) => parentPort?.postMessage(runFrontEnd(task)));
