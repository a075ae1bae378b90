#include <stdio.h>

int main(void) {
  long long n, x;
  volatile long long sum = 0;
  for (scanf("%lld", &n); n > 0 && scanf("%lld", &x) == 1; n--) {
    for (; x > 0; x--) sum++;
    for (; x < 0; x++) sum--;
  }
  printf("%lld\n", sum);
}
