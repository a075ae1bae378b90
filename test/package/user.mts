// A user's program. scripts/check-package.sh compiles it against the installed package, and runs it.

import { Kiln, KilnError, type RunResult } from "kiln/client";
import { defineBackend, doc, pass } from "kiln/codegen";
import { compile, compileFormats } from "kiln/compiler";

declare const process: { readonly argv: readonly string[] };

function expectIn(text: string | undefined, wanted: string): void {
  if (!text?.includes(wanted)) throw new Error(`expected ${wanted} in ${text}`);
}

const url = process.argv[2] ?? "";
const kiln = new Kiln({ url });
const source = "def main() printdln(6 * 7)";
const ran: RunResult = await kiln.run({ language: "mc", source });
expectIn(ran.stdout, "42");
const refusal = await kiln.problem("absent").catch((error: unknown) => error);
expectIn(`${refusal instanceof KilnError && refusal.status}`, "404");

expectIn(compile([{ name: "a.mc", text: source }]).value?.outputs[0], "define i64");

const fields = defineBackend({
  name: "fields",
  hooks: { Field: (node, cx) => (node.name ? doc`<${cx.name(node)}>` : pass) },
});
const ping = [{ name: "ping.bgn", text: "format Ping:\n    id :u8\n" }];
expectIn(JSON.stringify(compileFormats(ping, { output: fields }).value), "<id>");

const page = await (await fetch(url)).text();
const assets = Array.from(page.matchAll(/(?:src|href)="(assets\/[^"]+)"/g), ([, path]) => path);
expectIn(assets.join(), ".js");
for (const path of [...assets, "docs"])
  expectIn(`${(await fetch(`${url}/${path}`)).status}`, "200");

/** Were a type `any`, the line that misuses it would compile, and the check would fail. */
export function misuse(): void {
  // @ts-expect-error There is no such output.
  void kiln.compile({ source, emit: "exe" });
  // @ts-expect-error There is no such verdict.
  void (ran.verdict === "fine");
  // @ts-expect-error A source has a name.
  compile([{ text: source }]);
  // @ts-expect-error A field has no operator.
  defineBackend({ name: "wrong", hooks: { Field: (node) => node.operator } });
}
