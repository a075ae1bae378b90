// The parent answers within the wall limit, so only the child's CPU time can fail it.
#include <stdio.h>
#include <unistd.h>

int main(void) {
  if (!fork())
    for (volatile unsigned i = 0;;) i++;
  sleep(50);
  puts("42");
}
