// A problem that comes with the page, so that a server without problems has one to try. Its tests
// are sent with each submission.

const test = (name: string, numbers: readonly bigint[]) => ({
  name,
  input: `${numbers.length}\n${numbers.join(" ")}\n`,
  expected: `${numbers.reduce((sum, number) => sum + number, 0n)}\n`,
});

export const PRACTICE = {
  title: "Practice: Sum",
  statement: "Read a count, and then that many integers of up to 12 digits. Print their sum.",
  tests: [
    test("three numbers", [1n, 2n, 3n]),
    test("one number", [42n]),
    test("no numbers", []),
    test("negative numbers", [10n, -4n, -17n]),
    test("large numbers", [2_000_000_000n, 2_000_000_000n]),
    test(
      "a thousand numbers",
      Array.from({ length: 1000 }, (_, index) => BigInt(index)),
    ),
  ],
  solution: `// This solution has a bug. Submit it to see which test finds it.
#include <stdio.h>

int main(void) {
  int count;
  int sum = 0;
  scanf("%d", &count);
  while (count-- > 0) {
    long long number;
    scanf("%lld", &number);
    sum += number;
  }
  printf("%lld\\n", (long long)sum);
}
`,
};
