def search(low high) {
  var guess = (low + high) / 2 in
  printdln(guess)
  var reply = readd() in
  if reply > 0 then search(guess + 1, high) else if reply < 0 then search(low, guess - 1) else 0
}

def main() search(1, 1000)
