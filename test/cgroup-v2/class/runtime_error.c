// The same signal as the kernel's for want of memory.
#include <signal.h>

int main(void) { raise(SIGKILL); }
