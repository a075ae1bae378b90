// A class's C++ solutions to one exercise: print how many different numbers there are, and the
// commonest, which is the smallest if several tie.

import type { Random } from "./programs.ts";

export interface Solution {
  readonly source: string;
  readonly isRight: boolean;
}

interface Habit {
  readonly headers: readonly string[];
  readonly code: string;
}

/** Each goes through the numbers in `v`, and calls `see` once for each different one. */
const METHODS: readonly Habit[] = [
  {
    headers: ["map"],
    code: "map<long, int> m; for (long x : v) m[x]++;\n  for (auto [x, times] : m) see(x, times);",
  },
  {
    headers: ["unordered_map"],
    code: "unordered_map<long, int> m; for (long x : v) ++m[x];\n  for (auto &p : m) see(p.first, p.second);",
  },
  {
    headers: ["algorithm"],
    code: "sort(v.begin(), v.end());\n  for (int i = 0, j = 0; i < n; i = j) { while (j < n && v[j] == v[i]) j++; see(v[i], j - i); }",
  },
  {
    headers: ["set", "algorithm"],
    code: "set<long> s(v.begin(), v.end());\n  for (long x : s) see(x, count(v.begin(), v.end(), x));",
  },
  {
    headers: ["queue"],
    code: "priority_queue<long> q; for (long x : v) q.push(x);\n  while (!q.empty()) { long x = q.top(); int times = 0; for (; !q.empty() && q.top() == x; q.pop()) times++; see(x, times); }",
  },
  {
    headers: [],
    code: "vector<int> times(1000); for (long x : v) times[x]++;\n  for (int x = 0; x < 1000; x++) if (times[x]) see(x, times[x]);",
  },
];

const STREAMS: readonly (Habit & { readonly print: string })[] = [
  {
    headers: ["iostream"],
    code: "int n; cin >> n; vector<long> v(n); for (auto &x : v) cin >> x;",
    print: 'cout << kinds << " " << best << endl;',
  },
  {
    headers: ["iostream"],
    code: "ios::sync_with_stdio(false); int n; cin >> n; vector<long> v; for (long x; cin >> x;) v.push_back(x);",
    print: "cout << kinds << ' ' << best << '\\n';",
  },
  {
    headers: ["cstdio"],
    code: 'int n; scanf("%d", &n); vector<long> v(n); for (int i = 0; i < n; i++) scanf("%ld", &v[i]);',
    print: 'printf("%d %ld\\n", kinds, best);',
  },
];

const UNNEEDED = ["string", "cmath", "algorithm", "cstring", "utility", "climits"];

/** It includes all of the library, or else names its headers, in an order of its own. */
export function solution(random: Random, includesAll: boolean): Solution {
  const pick = <T>(choices: readonly T[]): T => choices[random(choices.length)] as T;
  const [method, streams, isRight] = [pick(METHODS), pick(STREAMS), random(10) > 0];
  const unneeded = UNNEEDED.filter(() => random(4) === 0);
  const named = [...new Set([...streams.headers, "vector", ...method.headers, ...unneeded])]
    .map((header) => ({ header, place: random(1000) }))
    .sort((a, b) => a.place - b.place)
    .map(({ header }) => header);
  const headers = includesAll ? ["bits/stdc++.h"] : named;
  const source = `${headers.map((header) => `#include <${header}>`).join("\n")}
using namespace std;
long best = ${1000 + random(1e9)};
int kinds = ${isRight ? 0 : 1}, most;
void see(long x, int times) {
  kinds++;
  if (times > most || (times == most && x < best)) best = x, most = times;
}
int main() {
  ${streams.code}
  ${method.code}
  ${streams.print}
}\n`;
  return { source, isRight };
}

export function exerciseTest(random: Random): { input: string; expected: string } {
  const numbers = Array.from({ length: 1 + random(200) }, () => random(1000));
  const times = (x: number): number => numbers.filter((each) => each === x).length;
  const kinds = [...new Set(numbers)].sort((a, b) => times(b) - times(a) || a - b);
  return {
    input: `${numbers.length}\n${numbers.join(" ")}\n`,
    expected: `${kinds.length} ${kinds[0]}\n`,
  };
}
