// A job, which may hold any result.

import Type, { type Static } from "typebox";
import { CodecFailure, Decoded, Encoded } from "./codec-schemas.ts";
import { GradeResult, ProblemSummary, RunResult } from "./judge-schemas.ts";
import { CompileResult, oneOf } from "./schemas.ts";

export const JobParams = Type.Object({ id: Type.String() });

const Callback = Type.Object(
  {
    state: oneOf(["pending", "delivered", "abandoned"]),
    attempts: Type.Array(
      Type.Object({
        at: Type.String({ format: "date-time" }),
        status: Type.Optional(Type.Integer({ description: "The receiver's, if it answered." })),
        error: Type.Optional(Type.String({ description: "Absent if it was delivered." })),
      }),
    ),
  },
  { description: "For a job with a `callbackUrl`." },
);

export const Job = Type.Object({
  id: Type.String(),
  state: oneOf(["queued", "running", "done", "failed", "cancelled"], {
    description: "A compile error is `done`; `failed` is Kiln's own fault.",
  }),
  result: Type.Optional(
    Type.Union([
      CompileResult,
      RunResult,
      GradeResult,
      Decoded,
      Encoded,
      CodecFailure,
      ProblemSummary,
      Type.Object({ refusal: Type.String() }),
    ]),
  ),
  callback: Type.Optional(Callback),
});

export type Job = Static<typeof Job>;
