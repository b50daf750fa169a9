#include <stdio.h>

#include <nvtx3/nvToolsExt.h>
#include <stats.h>

int main(void) {
  const double values[] = {1, 2, 6};
  nvtxRangePushA("main");
  printf("%g\n", stats_mean(values, 3));
  nvtxRangePop();
  return 0;
}
