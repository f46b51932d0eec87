// Discovery and contexts. STRIDEWISE_TEST_ZE_DEVICES lists the models to offer, with commas.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <vector>

#include "tests/plugins/level_zero/driver/memory.h"
#include "tests/plugins/level_zero/driver/program.h"

namespace sw::test_driver {
namespace {

constexpr ze_command_queue_group_property_flags_t kCopy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
constexpr auto kCompute = kCopy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
// Nothing says that group 0 computes.
constexpr std::array kTwoGroups = {kCopy, kCompute};
constexpr std::array kCopyOnly = {kCopy};

constexpr auto kModels = std::to_array<Model>({
    {.name = "discrete", .queue_groups = kTwoGroups},
    {.name = "integrated", .integrated = true, .float64 = false, .queue_groups = kTwoGroups},
    {.name = "failing", .lost_at_first_launch = true, .queue_groups = kTwoGroups},
    {.name = "copier", .queue_groups = kCopyOnly},
});

struct Driver : Object {
  std::vector<ze_device_handle_t> devices;
};

ze_driver_handle_t driver_handle = nullptr;

// Answers a call that first asks for a count and then for that many items.
template <typename Item, typename Fill>
ze_result_t List(size_t total, uint32_t* count, Item* items, const Fill& fill) {
  const bool asks_for_items = *count != 0 && items != nullptr;
  if (*count == 0 || *count > total) *count = static_cast<uint32_t>(total);
  for (uint32_t i = 0; asks_for_items && i < *count; ++i) fill(i, items[i]);
  return ZE_RESULT_SUCCESS;
}

// Clears a structure of results, but for its type and its chain.
template <typename Struct>
Struct& Blank(Struct* results, ze_structure_type_t type) {
  RequireType(results, type);
  void* chain = results->pNext;
  std::memset(results, 0, sizeof *results);
  results->stype = type;
  results->pNext = chain;
  return *results;
}

// With STRIDEWISE_TEST_ZE_INIT=old the driver has only zeInit, and with "new" that is a fault.
bool InitIs(std::string_view kind) {
  const char* setting = std::getenv("STRIDEWISE_TEST_ZE_INIT");
  return setting != nullptr && setting == kind;
}

ze_result_t Start() {
  if (driver_handle != nullptr) return ZE_RESULT_SUCCESS;
  const char* setting = std::getenv("STRIDEWISE_TEST_ZE_DEVICES");
  std::istringstream names(setting != nullptr ? setting : "discrete");
  const auto driver = std::make_shared<Driver>();
  for (std::string name; std::getline(names, name, ',');) {
    const auto* model = std::ranges::find(kModels, name, &Model::name);
    Require(model != kModels.end(), "there is no model of device called " + name);
    HandOut(std::make_shared<Device>(*model), &driver->devices.emplace_back());
  }
  return HandOut(driver, &driver_handle);
}

ze_result_t DriverGet(uint32_t* count, ze_driver_handle_t* drivers) {
  return List(1, count, drivers, [](uint32_t, ze_driver_handle_t& out) { out = driver_handle; });
}

ze_result_t Init(ze_init_flags_t flags) {
  Require(!InitIs("new"), "zeInit was called, although there is zeInitDrivers");
  Require(!InitIs("old") || flags == 0, "zeInit's flags hide devices from the application");
  return Start();
}

ze_result_t InitDrivers(uint32_t* count, ze_driver_handle_t* drivers, void* /*types*/) {
  const std::scoped_lock lock(Mutex());
  Start();
  return DriverGet(count, drivers);
}

ze_result_t DriverGetProperties(ze_driver_handle_t /*driver*/, ze_driver_properties_t* out) {
  Blank(out, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES).driverVersion = 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t DriverGetExtensions(ze_driver_handle_t /*driver*/, uint32_t* count,
                                ze_driver_extension_properties_t* extensions) {
  return List(1, count, extensions, [](uint32_t, ze_driver_extension_properties_t& out) {
    out = {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0};
  });
}

ze_result_t DescribeLastError(ze_driver_handle_t /*driver*/, const char** out) {
  *out = last_error;
  return ZE_RESULT_SUCCESS;
}

ze_result_t DeviceGet(ze_driver_handle_t driver, uint32_t* count, ze_device_handle_t* devices) {
  const auto& all = Get<Driver>(driver)->devices;
  return List(all.size(), count, devices, [&](uint32_t i, auto& out) { out = all[i]; });
}

ze_result_t GetProperties(ze_device_handle_t device, ze_device_properties_t* out) {
  const Model& model = Get<Device>(device)->model;
  Blank(out, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  out->type = ZE_DEVICE_TYPE_CPU;  // so that no report takes it for a GPU
  out->flags = model.integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0;
  out->maxMemAllocSize = kMaxPlainAllocationBytes;
  out->timerResolution = kTickNs;
  out->timestampValidBits = kTimestampBits;
  out->numSlices = 1;
  out->numSubslicesPerSlice = 2;
  std::snprintf(out->name, sizeof out->name, "Stridewise test driver on the CPU (%s)",
                std::string(model.name).c_str());
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetComputeProperties(ze_device_handle_t /*device*/,
                                 ze_device_compute_properties_t* out) {
  Blank(out, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  out->maxTotalGroupSize = kMaxGroupSize;
  out->maxGroupSizeX = out->maxGroupSizeY = out->maxGroupSizeZ = kMaxGroupSize;
  out->maxGroupCountX = out->maxGroupCountY = out->maxGroupCountZ = UINT32_MAX;
  out->maxSharedLocalMemory = 65536;
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetModuleProperties(ze_device_handle_t device, ze_device_module_properties_t* out) {
  Blank(out, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  out->spirvVersionSupported = ZE_MAKE_VERSION(1, 4);
  out->flags = Get<Device>(device)->model.float64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0;
  out->flags |= ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  out->maxArgumentsSize = kMaxArgumentBytes;
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetQueueGroups(ze_device_handle_t device, uint32_t* count,
                           ze_command_queue_group_properties_t* groups) {
  const auto flags = Get<Device>(device)->model.queue_groups;
  return List(flags.size(), count, groups, [&](uint32_t i, auto& out) {
    Blank(&out, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES).flags = flags[i];
    out.numQueues = 1;
  });
}

ze_result_t GetMemories(ze_device_handle_t /*device*/, uint32_t* count,
                        ze_device_memory_properties_t* memories) {
  return List(1, count, memories, [](uint32_t, auto& out) {
    Blank(&out, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES).totalSize = kMemoryBytes;
  });
}

ze_result_t GetMemoryAccess(ze_device_handle_t /*device*/,
                            ze_device_memory_access_properties_t* out) {
  Blank(out, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
  out->hostAllocCapabilities = out->deviceAllocCapabilities =
      out->sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  return ZE_RESULT_SUCCESS;
}

ze_result_t ContextCreate(ze_driver_handle_t /*driver*/, const ze_context_desc_t* description,
                          ze_context_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  StartRuntime();
  return HandOut(std::make_shared<Context>(), out);
}

ze_result_t ContextDestroy(ze_context_handle_t context) {
  RequireUnused(context, "a context was destroyed before all that was made in it");
  return Destroy(context);
}

}  // namespace

extern "C" {

ZE_DLLEXPORT ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version,
                                                  ze_global_dditable_t* table) {
  table->pfnInit = kLocked<Init>;
  // The table's second entry, which the headers may predate.
  if (static_cast<uint32_t>(version) >= ZE_MAKE_VERSION(1, 10) && !InitIs("old")) {
    reinterpret_cast<decltype(&InitDrivers)*>(table)[1] = InitDrivers;
  }
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version,
                                                  ze_driver_dditable_t* table) {
  table->pfnGet = kLocked<DriverGet>;
  table->pfnGetProperties = kLocked<DriverGetProperties>;
  table->pfnGetExtensionProperties = kLocked<DriverGetExtensions>;
  // The table's seventh entry, which the headers may predate.
  if (static_cast<uint32_t>(version) >= ZE_MAKE_VERSION(1, 6)) {
    reinterpret_cast<decltype(&DescribeLastError)*>(table)[6] = DescribeLastError;
  }
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t /*version*/,
                                                  ze_device_dditable_t* table) {
  table->pfnGet = kLocked<DeviceGet>;
  table->pfnGetProperties = kLocked<GetProperties>;
  table->pfnGetComputeProperties = kLocked<GetComputeProperties>;
  table->pfnGetModuleProperties = kLocked<GetModuleProperties>;
  table->pfnGetCommandQueueGroupProperties = kLocked<GetQueueGroups>;
  table->pfnGetMemoryProperties = kLocked<GetMemories>;
  table->pfnGetMemoryAccessProperties = kLocked<GetMemoryAccess>;
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetContextProcAddrTable(ze_api_version_t /*version*/,
                                                   ze_context_dditable_t* table) {
  table->pfnCreate = kLocked<ContextCreate>;
  table->pfnDestroy = kLocked<ContextDestroy>;
  table->pfnMakeMemoryResident = kLocked<MakeResident>;
  return ZE_RESULT_SUCCESS;
}

}  // extern "C"
}  // namespace sw::test_driver
