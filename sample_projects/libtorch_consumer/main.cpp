#include <cstdio>

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>

int main() {
  std::printf("%g\n", at::arange(10).sum().item<double>());
}
