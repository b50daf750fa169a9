#include <stdio.h>

#include <cuda.h>

int main(void) {
  printf("CUDA %d.%d\n", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
  return 0;
}
