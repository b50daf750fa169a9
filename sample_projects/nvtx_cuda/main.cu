#include <cstdio>

// Without the module, this spelling clashes with Thrust on CUDA 12.8 and is missing from 12.9.
#include <nvToolsExt.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>

int main() {
  int gpus = 0;
  const bool has_gpu = cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0;
  const thrust::counting_iterator<int> first(1), last(101);

  nvtxRangePushA("reduce");
  const int sum = has_gpu ? thrust::reduce(thrust::device, first, last) : thrust::reduce(thrust::host, first, last);
  nvtxRangePop();

  std::printf("%d\n", sum);
}
