// `kiln keys`.

import { text } from "node:stream/consumers";
import { readSettings } from "../settings.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { type KeyLimits, KeyStore, newSecret } from "../store/keys.ts";
import { openStore } from "../store/open-store.ts";
import type { Role } from "../store/roles.ts";
import { usageError } from "./failure.ts";

export interface AddOptions extends KeyLimits {
  readonly role: Role;
  readonly import?: boolean;
}

async function openKeys(): Promise<KeyStore> {
  const { dataDir, bucket } = readSettings();
  return new KeyStore(await openStore(openDataFolder(dataDir), bucket));
}

/** Not an argument, which other users could see. */
async function readSecret(): Promise<string> {
  if (process.stdin.isTTY) console.error("Paste the secret, then press Enter and Ctrl-D.");
  const secret = (await text(process.stdin)).trim();
  if (/^[!-~]{16,512}$/.test(secret)) return secret;
  throw usageError("stdin must hold one secret: 16 to 512 ASCII characters, with no spaces");
}

export async function addKey(
  name: string,
  { import: isImported, ...facts }: AddOptions,
): Promise<void> {
  if (!/^\P{Cc}{1,100}$/u.test(name))
    throw usageError("a key's name is one line of 1 to 100 characters");
  const keys = await openKeys();
  if ((await keys.list()).some((key) => key.name === name))
    throw usageError(`there is already a key called ${name}`);
  const secret = isImported ? await readSecret() : newSecret();
  const twin = await keys.find(secret);
  if (twin) throw usageError(`the key ${twin.name} already has that secret`);
  const wasOpen = !(await keys.areRequired());
  await keys.add(secret, { name, ...facts });
  console.error(
    `Added the ${facts.role} key ${name}.${isImported ? "" : " Its secret is shown only this once."}`,
  );
  if (wasOpen) console.error("From now on, every request needs a key.");
  if (!isImported) console.log(secret);
}

export async function listKeys(): Promise<void> {
  const all = await (await openKeys()).list();
  if (all.length === 0) console.error("There are no keys.");
  for (const { id, role, createdAt, name, rate, jobs } of all) {
    const limits = [rate && `  --rate ${rate}`, jobs && `  --jobs ${jobs}`].join("");
    console.log(`${id}  ${role.padEnd(9)}  ${createdAt.slice(0, 10)}  ${name}${limits}`);
  }
}

export async function revokeKey(nameOrId: string): Promise<void> {
  const keys = await openKeys();
  const all = await keys.list();
  const key = all.find(({ id }) => id === nameOrId) ?? all.find(({ name }) => name === nameOrId);
  if (!key) throw usageError(`there is no key called ${nameOrId}; see \`kiln keys list\``);
  await keys.revoke(key.id);
  console.error(`Revoked the key ${key.name}.`);
  if (all.length === 1)
    console.error("That was the last one. The server stays closed until you add another.");
}
