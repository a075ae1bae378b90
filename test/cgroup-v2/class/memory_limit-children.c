// Each child alone is within the limit.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  for (int child = 0; child < 4; child++) {
    if (fork()) continue;
    volatile char *block = malloc(16 << 20);
    for (int i = 0; i < 16 << 20; i += 4096) block[i] = 1;
    return sleep(10);
  }
  while (wait(0) > 0) {}
}
