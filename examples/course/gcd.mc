# Functions for main.cpp to call. `steps` is a global, so it keeps counting across calls.
var steps in

def gcd(a b) {
  steps = steps + 1
  if b == 0 then a else gcd(b, a % b)
}

def stepsTaken() steps
