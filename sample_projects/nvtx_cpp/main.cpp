#include <cstdio>

#include <nvtx3/nvToolsExt.h>

// nvtx3.hpp has such a class, but CUDA ships that header only from 12.9.
class ScopedRange {
 public:
  ScopedRange(const char* name, uint32_t color) {
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.colorType = NVTX_COLOR_ARGB;
    event.color = color;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    nvtxRangePushEx(&event);
  }
  ~ScopedRange() { nvtxRangePop(); }
  ScopedRange(const ScopedRange&) = delete;
  ScopedRange& operator=(const ScopedRange&) = delete;
};

int main() {
  const ScopedRange range("newton", 0xFF2E8B57);
  double root = 1;
  for (int step = 0; step < 6; ++step) root = (root + 2 / root) / 2;
  std::printf("%.5f\n", root);
}
