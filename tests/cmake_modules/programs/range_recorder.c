/* An NVTX injection library. It prints "range <NVTX major version> <name>" for each range that a program pushes. */
#include <stdio.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

static unsigned api_version;

static int push(const char* name) {
  fprintf(stderr, "range %u %s\n", api_version, name);
  return 0;
}

static int push_event(const nvtxEventAttributes_t* event) {
  return push(event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : "(registered)");
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  (void)domain;
  return push_event(event);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const NvtxExportTableCallbacks* callbacks = export_table(NVTX_ETID_CALLBACKS);
  const NvtxExportTableVersionInfo* version = export_table(NVTX_ETID_VERSIONINFO);
  NvtxFunctionTable slots;
  unsigned count;

  /* The legacy library has no version table. */
  api_version = version ? version->version : 2;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &slots, &count)) return 0;
  *slots[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *slots[NVTX_CBID_CORE_RangePushEx] = (NvtxFunctionPointer)push_event;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &slots, &count)) return 0;
  *slots[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_in_domain;
  return 1;
}
