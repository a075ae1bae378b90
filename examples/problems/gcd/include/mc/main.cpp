#include <iostream>

extern "C" long gcd(long a, long b);

int main() {
  for (long a, b; std::cin >> a >> b;) std::cout << gcd(a, b) << '\n';
}
