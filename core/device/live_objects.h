// The objects of one class that hold a driver's handle. Cached plans keep such objects past the
// closing of their device, so the device must be able to find them and destroy the handles first.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "core/base/platform.h"

namespace sw {

template <typename Object>
struct LiveObjects {
  static LiveObjects& Get() {
    static auto* const live = [] {
      auto* made = new LiveObjects();
      // Not locked for the fork, which a vendor's library may make. A child closes no old device.
      OnFork({.in_child = [made] { std::construct_at(made); }});
      return made;
    }();
    return *live;
  }

  std::mutex mutex;  // also held while the driver destroys one, which must precede its device's end
  std::set<Object*> all;
};

}  // namespace sw
