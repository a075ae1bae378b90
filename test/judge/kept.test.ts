// What a project's `compile` leaves reaches `run` whole, or the project is told why not.

import { expect, test } from "vitest";
import { hashed } from "../../src/build/sources.ts";
import { buildProject } from "../../src/judge/project.ts";
import { useJudge } from "../support/judging.ts";

const { judge } = useJudge();

async function compiled(script: string) {
  const files = [hashed("compile", Buffer.from(script)), hashed("run", Buffer.from(""))];
  return (await buildProject(judge, files, undefined)).compilation;
}

test.each([
  ["too many files", "for i in {1..17000}; do : >$i; done"],
  ["too much in sparse files", "truncate -s 40M a b"],
  ["too long a path", "d=$(printf %0200d 0); for i in {1..22}; do mkdir $d; cd $d; done"],
])("%s is past the limit", async (_, script) => {
  expect(await compiled(script)).toMatchObject({ verdict: "output_limit", kept: [] });
});

test("files are kept whatever their modes, though Kiln may not be root", async () => {
  const compilation = await compiled("mkdir s; echo >s/f; chmod 0 s/f s /tmp");
  expect(compilation?.kept.map(({ name }) => name)).toEqual(["compile", "run", "s/f"]);
});
