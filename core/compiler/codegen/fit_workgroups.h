// Makes a plan again with smaller workgroups when a device refuses one of its kernels.
//
// A kernel that needs many registers may have a lower limit than its device, and only the vendor's
// compiler can tell. Algorithms choose their tiles as they add to a graph, so the graph is built
// again too. Each plan starts from the device's own limit, so its results do not depend on what
// ran before it.
#pragma once

#include "core/base/error.h"
#include "core/device/traits.h"

namespace sw {

// What Compile throws if the driver does not support a kernel.
class WorkgroupRefused : public Error {
 public:
  WorkgroupRefused(const Error& error, int64_t size) : Error(error), size_(size) {}
  int64_t size() const { return size_; }

 private:
  int64_t size_;  // of the kernel's workgroups
};

// `make` builds a graph for the traits that it is given, and returns the graph's plan.
template <typename Make>
auto WithFittingWorkgroups(const DeviceTraits& device, const Make& make) -> decltype(make(device)) {
  try {
    return make(device);
  } catch (const WorkgroupRefused& refusal) {
    // A workgroup that exceeds the budget is one that a user's kernel has asked for.
    if (refusal.size() == 1 || refusal.size() > device.workgroup_budget) throw;
    DeviceTraits smaller = device;
    smaller.workgroup_budget = refusal.size() / 2;
    return WithFittingWorkgroups(smaller, make);
  }
}

}  // namespace sw
