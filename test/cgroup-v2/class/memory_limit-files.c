// Only a cgroup counts files, so this shows which method measured the class.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  static char block[48 << 10], name[16];
  for (int i = 0; i < 1000; i++) {
    sprintf(name, "%d", i);
    int file = creat(name, 0600);
    if (write(file, block, sizeof block) < 0) return 1;
    close(file);
  }
  puts("42");
}
