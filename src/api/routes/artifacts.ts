import Type from "typebox";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../errors.ts";
import { ArtifactParams, answer, Bytes, ERRORS } from "../schemas.ts";

const schema = {
  summary: "Download an artifact",
  operationId: "getArtifact",
  params: ArtifactParams,
  response: {
    200: answer("The bytes, which never change.", { "application/octet-stream": Bytes }),
    304: Type.Null({ description: "The client has them." }),
    ...ERRORS,
  },
};

export function artifactRoute(app: App, { service }: Dependencies): void {
  app.get("/v1/artifacts/:sha256", { schema }, async ({ params, owner, headers }, reply) => {
    const content = await service.artifact(params.sha256, owner);
    if (!content) throw new HttpError(404, "there is no such artifact; compile the program again");
    const etag = `"${params.sha256}"`;
    reply.headers({ etag, "cache-control": "private, max-age=31536000, immutable" });
    if (headers["if-none-match"]?.includes(etag)) return reply.code(304).send(null);
    return reply.type("application/octet-stream").send(content);
  });
}
