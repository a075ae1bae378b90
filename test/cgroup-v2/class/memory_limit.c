#include <stdlib.h>

int main(void) {
  volatile char *block = malloc(128 << 20);
  for (int i = 0; i < 128 << 20; i += 4096) block[i] = 1;
}
