import { type Command, InvalidArgumentError, Option } from "commander";
import { ROLES } from "../store/roles.ts";
import { example } from "./help.ts";
import type { AddOptions } from "./keys.ts";

function count(given: string): number {
  if (/^[1-9]\d{0,8}$/.test(given)) return Number(given);
  throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
}

export function defineKeys(kiln: Command): void {
  const keys = kiln
    .command("keys")
    .description("manage the keys that the API asks for")
    .addHelpText("after", example("kiln keys add ci"));
  keys
    .command("add")
    .description("make a key and print its secret, once")
    .argument("<name>", "whose key it is")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("submitter"))
    .option("--import", "read an existing secret from stdin, such as a Judge0 token")
    .option("--rate <count>", "its submissions in a minute, if not KILN_KEY_RATE", count)
    .option("--jobs <count>", "its jobs that are queued or running, if not KILN_KEY_JOBS", count)
    .addHelpText("after", example("export KILN_KEY=$(kiln keys add ci)"))
    .action(async (name: string, options: AddOptions) =>
      (await import("./keys.ts")).addKey(name, options),
    );
  keys
    .command("list")
    .description("list the keys, without their secrets")
    .addHelpText("after", example("kiln keys list"))
    .action(async () => (await import("./keys.ts")).listKeys());
  keys
    .command("revoke")
    .description("revoke a key, at once")
    .argument("<key>", "its name or id")
    .addHelpText("after", example("kiln keys revoke ci"))
    .action(async (key: string) => (await import("./keys.ts")).revokeKey(key));
}
