#include <stdio.h>

#include <nvtx3/nvToolsExt.h>

int main(void) {
  nvtxRangePushA("report");
  puts("profiling: " PROFILING);
  nvtxRangePop();
  return 0;
}
