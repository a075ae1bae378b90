// Turns an error into what a person should read, and the exit status.

import { RequestError } from "../build/refusal.ts";
import { KilnError } from "../client/failures.ts";
import { RedisError } from "../jobs/redis.ts";
import { ProblemError } from "../judge/problem.ts";
import { sandboxFix } from "../sandbox/diagnose.ts";
import { SandboxError } from "../sandbox/launch.ts";
import { SettingsError } from "../settings.ts";
import { DataFolderError } from "../store/data-folder.ts";
import { StoreError, WrongStoreError } from "../store/objects.ts";
import { ToolchainError } from "../toolchain/discover.ts";
import { NotInstalledError } from "../toolchain/installed.ts";
import { CommandError, EXIT, isUsageError } from "./failure.ts";

export function explain(error: unknown): CommandError {
  if (error instanceof CommandError) return error;
  if (error instanceof KilnError) return fromServer(error);
  const { message, stack } = error as Error;
  if ([RequestError, SettingsError, ProblemError].some((kind) => error instanceof kind))
    return new CommandError(EXIT.usage, message);
  let text = stack ?? message;
  if (error instanceof SandboxError) {
    text = `the sandbox cannot start, and Kiln runs nothing outside it: ${message}\n${sandboxFix(message)}`;
  } else if (error instanceof ToolchainError)
    text = `${message}\nRun \`kiln setup\` to install what is missing.`;
  else if (error instanceof RedisError)
    text = `${message}; check KILN_REDIS_URL or, without it, start \`kiln serve\``;
  else if (
    error instanceof DataFolderError ||
    error instanceof StoreError ||
    error instanceof WrongStoreError ||
    error instanceof NotInstalledError ||
    "syscall" in (error as Error)
  )
    text = message;
  return new CommandError(EXIT.kilnFailed, text);
}

function fromServer(error: KilnError): CommandError {
  const { status, message } = error;
  const hint = status === 401 ? " (set KILN_KEY)" : "";
  return new CommandError(
    isUsageError(error) ? EXIT.usage : EXIT.kilnFailed,
    status === undefined ? message : `the server said: ${message}${hint}`,
  );
}
