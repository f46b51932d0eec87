// Allocations. Their pages are only reserved, so a huge one costs nothing until it is touched.
// As with Intel's driver, they may add up to more than the device has.
#pragma once

#include <cstddef>

#include "tests/plugins/level_zero/driver/objects.h"

namespace sw::test_driver {

// Pages between two that fault, with the usable bytes as near to the end as alignment allows.
class Mapping {
 public:
  Mapping(size_t size, size_t alignment, bool accessible);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return data_; }

 private:
  size_t length_;
  std::byte* pages_;
  std::byte* data_;
};

struct Allocation : Object {
  enum class Kind : uint8_t { kHost, kDevice, kShared };

  Allocation(Kind of_kind, size_t bytes, size_t alignment);

  // Where the bytes behind an address of this allocation really are.
  std::byte* Resolve(const void* pointer) const {
    return storage.data() + (static_cast<const std::byte*>(pointer) - address);
  }

  Kind kind;
  size_t size;
  Mapping storage;
  std::unique_ptr<Mapping> facade;  // the addresses of device memory, where the host faults
  std::byte* address;
  std::shared_ptr<Context> context;
};

// The context's allocation that holds the whole range, or null.
std::shared_ptr<Allocation> FindAllocation(const Context& context, const void* pointer,
                                           size_t size);

ze_result_t MakeResident(ze_context_handle_t context, ze_device_handle_t device, void* pointer,
                         size_t size);

}  // namespace sw::test_driver
