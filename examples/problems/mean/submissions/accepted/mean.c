#include <stdio.h>

int main(void) {
  double x, sum = 0, count = 0;
  for (; scanf("%lf", &x) == 1; count++) sum += x;
  printf("%f\n", sum / count);
}
