// The OpenAPI document, made from the routes' schemas, and its pages at /docs.

import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import type { FastifyInstance } from "fastify";
import Type from "typebox";
import { buildInfo } from "../toolchain/installation.ts";
import { Bytes } from "./schemas.ts";

/** Bodies that are bytes have nothing to validate, so only the OpenAPI document lists them. */
const OTHER_BODIES = {
  "application/octet-stream": { schema: Bytes },
  "multipart/form-data": { schema: Type.Object({ file: Type.Array(Bytes) }) },
};

export async function documentApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "Kiln",
        version: buildInfo().version,
        description: "Compiles, runs and grades programs.",
      },
      components: { securitySchemes: { key: { type: "http", scheme: "bearer" } } },
      security: [{ key: [] }, {}],
    },
    transform({ schema, url, route }) {
      // A route that takes a program as bytes takes its options in the query.
      if (route.method !== "PUT" && !schema?.querystring) return { url, schema };
      const { content } = (schema.body ?? {}) as { content?: object };
      return { url, schema: { ...schema, body: { content: { ...content, ...OTHER_BODIES } } } };
    },
  });
  await app.register(swaggerUi, { routePrefix: "/docs" });
}
