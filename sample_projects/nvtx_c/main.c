#include <stdio.h>

#include <nvtx3/nvToolsExt.h>

enum { LIMIT = 1000 };

int main(void) {
  char composite[LIMIT] = {0};
  int primes = 0;

  nvtxRangePushA("sieve");
  for (int n = 2; n < LIMIT; ++n) {
    if (composite[n]) continue;
    ++primes;
    for (int multiple = n * n; multiple < LIMIT; multiple += n) composite[multiple] = 1;
  }
  nvtxRangePop();

  printf("%d primes\n", primes);
  return 0;
}
