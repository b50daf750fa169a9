/* Calls all of the C API that legacy NVTX and NVTX3 share. It is valid C99 and C++. */
#include FIRST_HEADER
#include SECOND_HEADER
#include <nvToolsExtSync.h>
#include <nvtx3/nvToolsExtSync.h>
#include <string.h>

static void use_global_functions(const nvtxEventAttributes_t* event) {
  nvtxMark("mark");
  nvtxMarkW(L"mark");
  nvtxMarkEx(event);
  nvtxRangeEnd(nvtxRangeStart("start"));
  nvtxRangeEnd(nvtxRangeStartW(L"start"));
  nvtxRangeEnd(nvtxRangeStartEx(event));
  nvtxRangePush("plain");
  nvtxRangePushW(L"wide");
  nvtxRangePushEx(event);
  for (int depth = 0; depth < 3; ++depth) nvtxRangePop();
  nvtxNameCategory(1, "category");
  nvtxNameCategoryW(1, L"category");
  nvtxNameOsThread(1, "thread");
  nvtxNameOsThreadW(1, L"thread");
}

static void use_domain_functions(nvtxDomainHandle_t domain, nvtxEventAttributes_t event) {
  nvtxDomainMarkEx(domain, &event);
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
  nvtxDomainNameCategory(domain, 1, "category");
  nvtxDomainNameCategoryW(domain, 1, L"category");
  nvtxDomainRegisterStringW(domain, L"string");
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterString(domain, "string");
  nvtxDomainRangePushEx(domain, &event);
  nvtxDomainRangePop(domain);
}

static void use_resources(nvtxDomainHandle_t domain) {
  nvtxResourceAttributes_t resource;
  nvtxSyncUserAttributes_t lock;
  nvtxSyncUser_t user;

  memset(&resource, 0, sizeof resource);
  resource.size = NVTX_RESOURCE_ATTRIB_STRUCT_SIZE;
  resource.identifierType = NVTX_RESOURCE_TYPE_GENERIC_POINTER;
  resource.identifier.pValue = &resource;
  nvtxDomainResourceDestroy(nvtxDomainResourceCreate(domain, &resource));

  memset(&lock, 0, sizeof lock);
  lock.size = NVTX_SYNCUSER_ATTRIB_STRUCT_SIZE;
  user = nvtxDomainSyncUserCreate(domain, &lock);
  nvtxDomainSyncUserAcquireStart(user);
  nvtxDomainSyncUserAcquireFailed(user);
  nvtxDomainSyncUserAcquireSuccess(user);
  nvtxDomainSyncUserReleasing(user);
  nvtxDomainSyncUserDestroy(user);
}

int main(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreate("domain");
  nvtxEventAttributes_t event;

  memset(&event, 0, sizeof event);
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.category = 1;
  event.colorType = NVTX_COLOR_ARGB;
  event.color = 0xFF00FF00;
  event.payloadType = NVTX_PAYLOAD_TYPE_DOUBLE;
  event.payload.dValue = 0.5;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "event";

  use_global_functions(&event);
  use_domain_functions(domain, event);
  use_resources(domain);
  nvtxDomainDestroy(domain);
  nvtxDomainDestroy(nvtxDomainCreateW(L"domain"));
  return event.size == 48 && NVTX_PAYLOAD_TYPE_FLOAT == 6 && NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX == 0x10004 ? 0 : 1;
}
