# The first Fibonacci numbers, and how many calls it took to find them.
var calls in

def fib(n) {
  calls = calls + 1
  if n < 2 then n else fib(n - 1) + fib(n - 2)
}

def main() {
  for n = 0, n < 10 in printdln(fib(n))
  prints("calls: ")
  printdln(calls)
}
