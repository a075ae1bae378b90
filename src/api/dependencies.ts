import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { OpenService } from "../jobs/open-service.ts";
import type { Problems } from "../jobs/tasks.ts";
import type { Settings } from "../settings.ts";
import type { KeyStore } from "../store/keys.ts";
import type { Languages } from "../toolchain/languages.ts";

export interface Dependencies extends Pick<OpenService, "service" | "redis" | "secret"> {
  readonly settings: Settings;
  readonly keys: KeyStore;
  readonly problems: Problems;
  readonly languages: Languages;
  readonly log: FastifyBaseLogger;
  /** Fires when nothing more will finish, so that nobody waits in vain. */
  readonly stopping: AbortSignal;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;
