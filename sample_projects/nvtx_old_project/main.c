#include <stdio.h>

#include <nvToolsExt.h>

int main(void) {
  int steps = 0;

  nvtxRangePushA("collatz");
  for (long n = 27; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) ++steps;
  nvtxRangePop();

  printf("%d steps\n", steps);
  return 0;
}
