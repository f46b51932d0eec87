#include "level_zero/physical_device.h"

#include "common/arguments.h"
#include "common/hex.h"
#include "common/source.h"
#include "common/spirv_features.h"

namespace sw::level_zero {
namespace {

constexpr uint32_t kIntel = 0x8086;
constexpr uint32_t kSpirvVersion = ZE_MAKE_VERSION(1, 2);  // that of SW_FORMAT_SPIRV_KERNEL
constexpr uint32_t kGlobalAdd = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD;
constexpr uint32_t kLocalAdd = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD;

const char* TypeName(ze_device_type_t type) {
  if (type == ZE_DEVICE_TYPE_GPU) return "gpu";
  return type == ZE_DEVICE_TYPE_CPU ? "cpu" : "other";
}

}  // namespace

PhysicalDevice::PhysicalDevice(const Api& api, ze_driver_handle_t driver, ze_device_handle_t handle,
                               const std::optional<Adoption>& adoption)
    : driver_(driver), handle_(handle), adoption_(adoption) {
  SW_ZE_CALL(api, zeDeviceGetProperties, handle, &properties_);
  uuid_ = plugin::Hex(properties_.uuid.id);
  ChooseQueueGroups(api);
  SW_ZE_CALL(api, zeDeviceGetComputeProperties, handle, &compute_);
  SW_ZE_CALL(api, zeDeviceGetModuleProperties, handle, &modules_);
  if (modules_.spirvVersionSupported < kSpirvVersion) Reject("does not take SPIR-V 1.2");
  ReadMemory(api);
  ReadDriver(api);
  spirv_features_ = SpirvFeatures();
}

std::string PhysicalDevice::SpirvFeatures() const {
  const auto has = [&](std::string_view key) { return Query(key) == 1; };
  std::string names =
      plugin::KernelSpirvFeatures(has, (modules_.flags & ZE_DEVICE_MODULE_FLAG_FP16) != 0);
  names += " GenericPointer Groups";
  if (has("float32_atomic_add")) names += " AtomicFloat32AddEXT SPV_EXT_shader_atomic_float_add";
  if (has("float64_atomic_add")) names += " AtomicFloat64AddEXT";
  return names;
}

void PhysicalDevice::Reject(const std::string& reason) const {
  throw Error(adoption_ ? SW_UNSUPPORTED : SW_UNAVAILABLE, properties_.name + (" " + reason));
}

void PhysicalDevice::ChooseQueueGroups(const Api& api) {
  using Group = ze_command_queue_group_properties_t;
  constexpr uint32_t kCopy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
  constexpr uint32_t kBoth = kCopy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
  const auto groups = Enumerate("zeDeviceGetCommandQueueGroupProperties",
                                Group{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
                                api.zeDeviceGetCommandQueueGroupProperties, handle_);
  if (adoption_) {
    compute_group_ = adoption_->group;
    if (compute_group_ < groups.size() && (groups[compute_group_].flags & kBoth) == kBoth) return;
    Reject("cannot both compute and copy in the queue group " + std::to_string(compute_group_));
  }
  const auto first_with = [&](uint32_t abilities) -> std::optional<uint32_t> {
    for (uint32_t i = 0; i < groups.size(); ++i) {
      if ((groups[i].flags & kBoth) == abilities && groups[i].numQueues != 0) return i;
    }
    return std::nullopt;
  };
  const std::optional<uint32_t> compute = first_with(kBoth);
  if (!compute) Reject("has no queue that both computes and copies");
  compute_group_ = *compute;
  // A copy engine is there to cross the bus, which an integrated device does not have.
  if (!is_integrated()) copy_group_ = first_with(kCopy);
}

void PhysicalDevice::ReadMemory(const Api& api) {
  using Memory = ze_device_memory_properties_t;
  const auto memories = Enumerate("zeDeviceGetMemoryProperties",
                                  Memory{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES},
                                  api.zeDeviceGetMemoryProperties, handle_);
  if (memories.empty()) Reject("has no memory");
  const auto largest = std::ranges::max_element(memories, {}, &Memory::totalSize);
  memory_ordinal_ = static_cast<uint32_t>(largest - memories.begin());
  memory_bytes_ = largest->totalSize;

  ze_device_memory_access_properties_t access{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  SW_ZE_CALL(api, zeDeviceGetMemoryAccessProperties, handle_, &access);
  // On a discrete device shared memory would migrate to and fro.
  shares_memory_ = is_integrated() &&
                   (access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0;
}

void PhysicalDevice::ReadDriver(const Api& api) {
  const auto extensions =
      Enumerate("zeDriverGetExtensionProperties", ze_driver_extension_properties_t{},
                api.zeDriverGetExtensionProperties, driver_);
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions,
                               [&](const auto& extension) { return extension.name == name; });
  };
  can_relax_limits_ = has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME);
  if (has(ZE_FLOAT_ATOMICS_EXT_NAME)) {
    ze_device_module_properties_t head{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                       .pNext = &float_atomics_};
    SW_ZE_CALL(api, zeDeviceGetModuleProperties, handle_, &head);
  }

  // This keys the saved binaries, and different chips may go by one name.
  ze_driver_properties_t driver{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  SW_ZE_CALL(api, zeDriverGetProperties, driver_, &driver);
  driver_version_ = std::to_string(driver.driverVersion) + ", device " +
                    plugin::Hex(properties_.deviceId, 4) + ", binary format " +
                    plugin::Hex(modules_.nativeKernelSupported.id) + ", options '" + BuildFlags() +
                    "'";
}

// Without the flag, offsets into an allocation wrap at 4 GiB. Any kernel may meet any allocation,
// so all get it on a device that allows larger ones.
const char* PhysicalDevice::BuildFlags() const {
  return max_allocation_bytes() >= kFourGib ? "-ze-opt-greater-than-4GB-buffer-required" : "";
}

std::optional<int64_t> PhysicalDevice::Query(std::string_view key) const {
  if (key == "preference") return 20;
  if (key == "integrated") return is_integrated();
  if (key == "memory_bytes") return memory_bytes_;
  if (key == "max_allocation_bytes") return max_allocation_bytes();
  // A workgroup runs on one sub-slice.
  if (key == "compute_units") return properties_.numSlices * properties_.numSubslicesPerSlice;
  if (key == "max_workgroup_size") {
    return std::min(compute_.maxGroupSizeX, compute_.maxTotalGroupSize);
  }
  if (key == "max_workgroup_count") return compute_.maxGroupCountX;
  if (key == "max_workgroup_count_y") return compute_.maxGroupCountY;
  if (key == "max_workgroup_count_z") return compute_.maxGroupCountZ;
  if (key == "max_workgroup_size_y") return compute_.maxGroupSizeY;
  if (key == "max_workgroup_size_z") return compute_.maxGroupSizeZ;
  if (key == "spirv_version") {
    const uint32_t version = modules_.spirvVersionSupported;
    return plugin::SpirvVersion(ZE_MAJOR_VERSION(version), ZE_MINOR_VERSION(version));
  }
  if (key == "max_local_memory_bytes") return compute_.maxSharedLocalMemory;
  if (key == "max_argument_bytes") {
    return std::min<int64_t>(modules_.maxArgumentsSize, plugin::kMostArgumentBytes);
  }
  if (key == "int8" || key == "int16" || key == "int64") return 1;
  if (key == "float64") return (modules_.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
  if (key == "float32_subnormals") return (modules_.fp32flags & ZE_DEVICE_FP_FLAG_DENORM) != 0;
  if (key == "float64_subnormals") return (modules_.fp64flags & ZE_DEVICE_FP_FLAG_DENORM) != 0;
  if (key == "int64_atomics" || key == "local_int64_atomics") {
    return (modules_.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) != 0;
  }
  if (key == "float32_atomic_add") return (float_atomics_.fp32Flags & kGlobalAdd) != 0;
  if (key == "float64_atomic_add") return (float_atomics_.fp64Flags & kGlobalAdd) != 0;
  if (key == "local_float32_atomic_add") return (float_atomics_.fp32Flags & kLocalAdd) != 0;
  if (key == "local_float64_atomic_add") return (float_atomics_.fp64Flags & kLocalAdd) != 0;
  // The specification has no build flag that asks for correctly rounded division.
  if (key == "exact_division" || key == "host_memory" || key == "synchronous") return 0;
  return std::nullopt;
}

const char* PhysicalDevice::QueryString(std::string_view key) const {
  if (key == "description") return properties_.name;
  if (key == "format") return SW_FORMAT_SPIRV_KERNEL;
  if (key == "native_formats") return SW_FORMAT_NATIVE_SPIRV_KERNEL;
  if (key == "native_semaphores") return "ze_event_handle_t";
  if (key == "spirv_features") return spirv_features_.c_str();
  if (key == "vendor" && properties_.vendorId == kIntel) return "Intel";
  if (key == "driver_version") return driver_version_.c_str();
  if (key == "uuid") return uuid_.c_str();
  if (key == "type") return TypeName(properties_.type);
  return nullptr;
}

}  // namespace sw::level_zero
