// The OpenAPI document, made from the routes' schemas, and its pages at /docs.

import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import type { FastifyInstance } from "fastify";
import { buildInfo } from "../toolchain/installation.ts";
import { OTHER_BODIES } from "./routes/compile.ts";

export async function documentApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "Kiln",
        version: buildInfo().version,
        description: "Compiles MC, LLVM IR, C and C++ to IR, assembly, objects and executables.",
      },
      components: { securitySchemes: { key: { type: "http", scheme: "bearer" } } },
      security: [{ key: [] }, {}],
    },
    transform({ schema, url }) {
      const body = schema?.body as { content: object } | undefined;
      return {
        url,
        schema: body
          ? { ...schema, body: { content: { ...body.content, ...OTHER_BODIES } } }
          : schema,
      };
    },
  });
  await app.register(swaggerUi, { routePrefix: "/docs" });
}
