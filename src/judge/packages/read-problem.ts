// Reads a problem from its files, whichever format they are in.

import { posix } from "node:path";
import { RequestError } from "../../build/refusal.ts";
import { MAX_TESTS, resolveLimits } from "../limits.ts";
import { type Problem, testsOf } from "../problem.ts";
import { isKattis, readKattis } from "./kattis.ts";
import { withKilnYaml } from "./kiln-yaml.ts";
import { languageName, Package, refuse } from "./package.ts";
import { readPlain } from "./plain.ts";
import { readSolutions } from "./solutions.ts";
import { subtree, type Tree, unwrapped } from "./tree.ts";

export const PROBLEM_BOUNDS = { mib: 1024, files: 20_000 };

/** Throws a ProblemError that names whatever would change a verdict and is not supported. */
export function readProblem(given: Tree): Problem {
  const tree = withoutWrapper(given);
  const pack = new Package(tree);
  for (const link of tree.strayLinks) {
    const matters = /^(data|include|output_validators?)(\/|$)|\.(in|ans|out|yaml)$/i.test(link);
    if (matters) refuse(`${link} is a link that leads to nothing in the problem`);
    pack.notes.push(`skipped ${link}, a link that leads to nothing in the problem`);
  }
  try {
    const basic = isKattis(pack) ? readKattis(pack) : readPlain(pack);
    const { length } = testsOf(basic.root);
    if (length === 0) refuse("there are no tests; a test is NAME.in with NAME.ans or NAME.out");
    if (length > MAX_TESTS) refuse(`there are ${length} tests, and Kiln takes ${MAX_TESTS}`);
    const problem = withKilnYaml(basic, pack);
    resolveLimits(problem.limits);
    return {
      ...problem,
      harnesses: readHarnesses(pack),
      references: readSolutions(pack, problem.format),
    };
  } catch (error) {
    if (error instanceof RequestError) refuse(error.message);
    throw error;
  }
}

export function withoutWrapper(tree: Tree): Tree {
  const roots = [...tree.files.keys()]
    .filter((path) => /^([^/]+\/){0,3}problem\.yaml$/.test(path))
    .map((path) => posix.dirname(path));
  if (roots.includes(".")) return tree;
  if (roots.length > 1) refuse(`this holds several problems: ${roots.join(", ")}`);
  return roots[0]
    ? subtree(tree, roots[0])
    : unwrapped(tree, /^(data|secret|(sample|example|public)s?)$/i);
}

function readHarnesses(pack: Package): Problem["harnesses"] & object {
  const loose = pack
    .filesIn("include")
    .find(({ name }) => !name.includes("/") && !/^README/i.test(name));
  if (loose)
    refuse(
      `include/${loose.name} must be in a language's folder, such as include/cpp/ or include/default/`,
    );
  const harnesses = [...pack.programsIn("include")].filter(([name]) => !/^README/i.test(name));
  return new Map(harnesses.map(([name, files]) => [languageName(name), files]));
}
