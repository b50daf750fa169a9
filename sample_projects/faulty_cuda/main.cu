#include <cstdio>

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

int main() {
  const int values[] = {1, 2, 3, 4};
  std::printf("%d\n", thrust::reduce(thrust::host, values, values + 4));
}
