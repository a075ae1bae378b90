#include <cstdint>
#include <iostream>

extern "C" {
int64_t gcd(int64_t, int64_t);
int64_t stepsTaken();
}

int main() {
  std::cout << gcd(1071, 462) << " in ";
  std::cout << stepsTaken() << " steps\n";
}
