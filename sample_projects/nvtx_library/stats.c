#include "stats.h"

#include <nvtx3/nvToolsExt.h>

double stats_mean(const double* values, int count) {
  double sum = 0;
  nvtxRangePushA("stats_mean");
  for (int i = 0; i < count; ++i) sum += values[i];
  nvtxRangePop();
  return sum / count;
}
