// Judge0 CE 1.13.1. docs/judge0.md lists what differs.

import { parse } from "node:querystring";
import { HttpError } from "../../errors.ts";
import type { Protocol } from "../protocol.ts";
import { informationRoutes } from "./information.ts";
import { secretIn } from "./requests.ts";
import { submissionRoutes } from "./submission-routes.ts";
import { Submissions } from "./submissions.ts";

export const JUDGE0: Protocol = {
  name: "judge0",
  secretOf: (request) => secretIn(request, "X-Auth-Token") ?? secretIn(request, "X-Auth-User"),
  sendError: (reply, { status, message }) =>
    status === 401 || status === 403 ? reply.send() : reply.send({ error: message }),
  routes(app, dependencies) {
    app.addContentTypeParser(
      "application/x-www-form-urlencoded",
      { parseAs: "string" },
      (_request, body: string, done) => done(null, parse(body)),
    );
    app.addHook("preValidation", async (request) => {
      if (request.isMultipart() || (Buffer.isBuffer(request.body) && request.body.length > 0))
        throw new HttpError(415, "send application/json or application/x-www-form-urlencoded");
    });
    const submissions = new Submissions(dependencies);
    submissionRoutes(app, dependencies, submissions);
    informationRoutes(app, dependencies, submissions);
  },
};
