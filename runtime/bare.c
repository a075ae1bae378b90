// The few C library functions that MC's built-ins call, for x86-64 Linux. An MC program that needs
// nothing else links against this in place of the C library.

typedef unsigned long size_t;

enum { READ = 0, WRITE = 1, IOCTL = 16, EXIT_GROUP = 231, TCGETS = 0x5401, EINTR = 4, EOF = -1 };

static long call(long number, long a, const void *b, long c) {
  long result;
  do {
    __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
  } while (result == -EINTR);
  return result;
}

// The built-ins only read from `stdin` and only name `stderr`, so neither needs a value.
void *stdin, *stderr;

static unsigned char input[1 << 16], output[1 << 12];
static long input_at, input_end, output_end;
static int output_is_terminal;

static void write_all(long fd, const unsigned char *bytes, long count) {
  for (long written; count > 0; bytes += written, count -= written) {
    written = call(WRITE, fd, bytes, count);
    if (written <= 0) return;
  }
}

int fflush(void *stream) {
  write_all(1, output, output_end);
  output_end = 0;
  return 0;
}

int putchar(int c) {
  output[output_end++] = (unsigned char)c;
  if (output_end == sizeof output || (c == '\n' && output_is_terminal)) fflush(0);
  return c;
}

int fputs(const char *text, void *stream) {
  long length = 0;
  while (text[length]) length++;
  write_all(2, (const unsigned char *)text, length);
  return 0;
}

int getchar(void) {
  if (input_at == input_end) {
    fflush(0); // A prompt must be seen before its answer is awaited.
    long count = call(READ, 0, input, sizeof input);
    if (count <= 0) return EOF;
    input_at = 0;
    input_end = count;
  }
  return input[input_at++];
}

// Only ever given the byte that was just read.
int ungetc(int c, void *stream) {
  if (c != EOF) input_at--;
  return c;
}

void *memset(void *start, int byte, size_t count) {
  void *at = start;
  __asm__ volatile("rep stosb" : "+D"(at), "+c"(count) : "a"(byte) : "memory");
  return start;
}

_Noreturn void _Exit(int status) {
  for (;;) call(EXIT_GROUP, status, 0, 0);
}

long main(void);

__attribute__((force_align_arg_pointer)) _Noreturn void _start(void) {
  char settings[64];
  output_is_terminal = call(IOCTL, 1, (void *)TCGETS, (long)settings) == 0;
  long status = main();
  fflush(0);
  _Exit((int)status);
}
