import { type Command, Option } from "commander";
import { ROLES, type Role } from "../store/keys.ts";
import { example } from "./help.ts";

export function defineKeys(kiln: Command): void {
  const keys = kiln.command("keys").description("manage the keys that the API asks for");
  keys
    .command("add")
    .description("make a key and print its secret, once")
    .argument("<name>", "whose key it is")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("submitter"))
    .addHelpText("after", example("export KILN_KEY=$(kiln keys add ci)"))
    .action(async (name: string, { role }: { role: Role }) =>
      (await import("./keys.ts")).addKey(name, role),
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
