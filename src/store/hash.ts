import { hash } from "node:crypto";

export function sha256(content: Uint8Array | string): string {
  return hash("sha256", content);
}

/** JSON keeps the parts apart, so "ab" + "c" and "a" + "bc" get different keys. */
export function keyOf(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts));
}
