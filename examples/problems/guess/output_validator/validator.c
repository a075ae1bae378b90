#include <stdio.h>

enum { ACCEPTED = 42, WRONG_ANSWER = 43, GUESSES = 10 };

static int reject(const char *feedback, const char *advice) {
  char path[4096];
  snprintf(path, sizeof path, "%steammessage.txt", feedback);
  FILE *file = fopen(path, "w");
  fputs(advice, file);
  fclose(file);
  return WRONG_ANSWER;
}

int main(int argc, char **argv) {
  int number, guess;
  if (argc < 4 || fscanf(fopen(argv[1], "r"), "%d", &number) != 1) return 1;
  for (int turn = 0; turn < GUESSES; turn++) {
    if (scanf("%d", &guess) != 1) return reject(argv[3], "A guess must be a number.");
    printf("%d\n", (number > guess) - (number < guess));
    fflush(stdout);
    if (guess == number) return ACCEPTED;
  }
  return reject(argv[3], "That was the last guess.");
}
