// MC has no way to flush, so its output leaves before it waits for input, as with bare.c. The
// linker sends an MC program's calls of getchar here.

#include <stdio.h>

int __real_getchar(void);

int __wrap_getchar(void) {
  if (stdin->_IO_read_ptr >= stdin->_IO_read_end) fflush(stdout);
  return __real_getchar();
}
