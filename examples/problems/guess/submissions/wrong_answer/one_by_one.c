#include <stdio.h>

int main(void) {
  for (int guess = 1, reply = 1; reply != 0; guess++) {
    printf("%d\n", guess);
    fflush(stdout);
    scanf("%d", &reply);
  }
}
