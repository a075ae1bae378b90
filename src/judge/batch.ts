import type { Judge } from "./judge.ts";

export interface BatchRequest {
  readonly runs: readonly unknown[];
}

export async function runBatch(
  _judge: Judge,
  _request: BatchRequest,
  _signal?: AbortSignal,
): Promise<object> {
  return {};
}
