def main() {
  var n = readd(), sum = 0 in
  while n > 0 in { sum = sum + readd()  n = n - 1 }
  printdln(sum)
}
