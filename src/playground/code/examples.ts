// The menu of the Code view. A language's first example is also what it starts with.

import wav from "../../../examples/formats/wav.bgn";

export interface Example {
  readonly title: string;
  readonly language: string;
  readonly source: string;
  readonly stdin?: string;
  readonly output?: string;
  readonly optimize?: string;
}

export const FIRST_EXAMPLE: Example = {
  title: "Fibonacci",
  language: "mc",
  stdin: "10",
  source: `# Edit this, and the output follows.
# Point at a line to see what it became.

def fib(n)
  if n < 2 then
    n
  else
    fib(n - 1) + fib(n - 2)

def main() {
  var count = readd() in
  for n = 1, n < count in
    printdln(fib(n))
}
`,
};

export const EXAMPLES: readonly Example[] = [
  FIRST_EXAMPLE,
  {
    title: "Collatz, as a flow graph",
    language: "mc",
    output: "graph",
    stdin: "27",
    source: `# How many steps it takes to reach 1.
def steps(n) {
  var count = 0 in
  while n != 1 in {
    n = if n & 1 then 3 * n + 1 else n >> 1
    count = count + 1
  }
  count
}

def main() { printdln(steps(readd())); 0 }
`,
  },
  {
    title: "Mandelbrot, as Python",
    language: "mc",
    output: "python",
    source: `# Press Run to draw the set.
def depth(a: f64, b: f64) {
  var x = 0.0, y = 0.0, n = 0 in
  while n < 60 && x * x + y * y < 4.0 in {
    var next = x * x - y * y + a in
    y = 2.0 * x * y + b
    x = next
    n = n + 1
  }
  n
}

def shade(n) n == 60 ? 35 : n > 8 ? 43 : n > 4 ? 46 : 32

def main()
  for row = -8, row < 8 in {
    for column = -36, column < 14 in
      putchard(shade(depth(f64(column) / 18.0, f64(row) / 7.5)))
    println()
  }
`,
  },
  {
    title: "A loop that the optimiser removes",
    language: "c",
    output: "asm",
    optimize: "2",
    stdin: "100",
    source: `#include <stdio.h>

// Compare -O0 with -O2, and one target with another.
unsigned triangle(unsigned n) {
  unsigned sum = 0;
  for (unsigned i = 0; i < n; i++)
    sum += i + 1;
  return sum;
}

int main(void) {
  unsigned n;
  if (scanf("%u", &n) != 1) return 1;
  printf("%u\\n", triangle(n));
}
`,
  },
  {
    title: "A template",
    language: "cpp",
    output: "asm",
    optimize: "1",
    source: `#include <cstdio>

template <unsigned N> long power(long x) {
  if constexpr (N == 0) return 1;
  else if constexpr (N % 2) return x * power<N - 1>(x);
  else return power<N / 2>(x * x);
}

long tenth(long x) {
  return power<10>(x);
}

int main() {
  std::printf("%ld\\n", tenth(2));
}
`,
  },
  {
    title: "Counting bits",
    language: "llvm",
    output: "asm",
    optimize: "2",
    source: `declare i32 @llvm.ctpop.i32(i32)
declare i32 @putchar(i32)

define i32 @bits(i32 %x) {
  %count = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %count
}

define i32 @main() {
  %count = call i32 @bits(i32 127)
  %digit = add i32 %count, 48
  call i32 @putchar(i32 %digit)
  ret i32 0
}
`,
  },
  { title: "A WAV reader, generated", language: "bgn", output: "typescript", source: wav },
  {
    title: "Counting words",
    language: "python",
    stdin: "the clay and the fire and the glaze",
    source: `import sys
from collections import Counter

for word, count in Counter(sys.stdin.read().split()).most_common(3):
    print(count, word)
`,
  },
  {
    title: "Sorting numbers",
    language: "javascript",
    stdin: "1280 600 950",
    source: `const words = require("node:fs").readFileSync(0, "utf8").trim().split(/\\s+/);

console.log(words.map(Number).sort((a, b) => a - b));
`,
  },
  {
    title: "A large factorial",
    language: "java",
    source: `import java.math.BigInteger;

public class Main {
  public static void main(String[] args) {
    BigInteger product = BigInteger.ONE;
    for (int n = 2; n <= 30; n++) product = product.multiply(BigInteger.valueOf(n));
    System.out.println(product);
  }
}
`,
  },
  {
    title: "A channel",
    language: "go",
    source: `package main

import "fmt"

func main() {
	squares := make(chan int)
	go func() {
		for n := 1; n <= 5; n++ {
			squares <- n * n
		}
		close(squares)
	}()
	for square := range squares {
		fmt.Println(square)
	}
}
`,
  },
  {
    title: "Iterators",
    language: "rust",
    source: `fn main() {
    let sum: u32 = (1..1000).filter(|n| n % 3 == 0 || n % 5 == 0).sum();
    println!("{sum}");
}
`,
  },
  {
    title: "Numbering lines",
    language: "bash",
    stdin: "clay\nglaze\nfire\n",
    source: `count=0
while read -r line; do
  echo "$((++count)). $line"
done
`,
  },
];
