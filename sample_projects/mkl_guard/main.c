#include <stdio.h>

#include <mkl_version.h>

int main(void) {
  printf("MKL %d.%d\n", __INTEL_MKL__, __INTEL_MKL_UPDATE__);
  return 0;
}
