// `kiln keys`.

import { readSettings } from "../settings.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { KeyStore, type Role } from "../store/keys.ts";
import { usageError } from "./failure.ts";

function openKeys(): KeyStore {
  return new KeyStore(openDataFolder(readSettings().dataDir));
}

export function addKey(name: string, role: Role): void {
  if (!/^\P{Cc}{1,100}$/u.test(name))
    throw usageError("a key's name is one line of 1 to 100 characters");
  const keys = openKeys();
  if (keys.list().some((key) => key.name === name))
    throw usageError(`there is already a key called ${name}`);
  const wasOpen = !keys.required;
  const secret = keys.add(name, role);
  console.error(`Added the ${role} key ${name}. Its secret is shown only this once.`);
  if (wasOpen) console.error("From now on, every request needs a key.");
  console.log(secret);
}

export function listKeys(): void {
  const all = openKeys().list();
  if (all.length === 0) console.error("There are no keys.");
  for (const { id, role, createdAt, name } of all)
    console.log(`${id}  ${role.padEnd(9)}  ${createdAt.slice(0, 10)}  ${name}`);
}

export function revokeKey(nameOrId: string): void {
  const keys = openKeys();
  const all = keys.list();
  const key = all.find(({ id }) => id === nameOrId) ?? all.find(({ name }) => name === nameOrId);
  if (!key) throw usageError(`there is no key called ${nameOrId}; see \`kiln keys list\``);
  keys.revoke(key.id);
  console.error(`Revoked the key ${key.name}.`);
  if (all.length === 1)
    console.error("That was the last one. The server stays closed until you add another.");
}
