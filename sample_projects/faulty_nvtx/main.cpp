#include <cstdio>
#include <vector>

#include <nvToolsExt.h>

int main() {
  std::vector<double> signal{1, 5, 2, 8, 3};

  nvtxRangePushA("smooth");
  for (std::size_t i = 1; i < signal.size(); ++i) {
    signal[i] = (signal[i - 1] + signal[i]) / 2;
  }
  nvtxRangePop();

  std::printf("%g\n", signal.back());
}
