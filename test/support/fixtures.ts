import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function loadFixtures(folder: string) {
  const path = (name: string) => join(import.meta.dirname, "../fixtures", folder, name);
  const read = (name: string) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : "");
  return readdirSync(path(""))
    .filter((name) => name.endsWith(".mc"))
    .map((name) => ({
      name,
      source: read(name),
      input: read(name.replace(/mc$/, "in")),
      output: read(name.replace(/mc$/, "out")),
    }));
}
