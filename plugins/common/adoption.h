// What the drivers share for working in an application's context: the checks of its handles, the
// lock around its queue, and a list of devices that may grow while it is read.
#pragma once

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/status.h"
#include "stridewise/interop.h"

namespace sw::plugin {

template <typename Handle>
sw_native_handle Native(const char* kind, Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return {kind, reinterpret_cast<uintptr_t>(handle)};
  } else {
    return {kind, handle};
  }
}

// The answer to native_handle, from all that `owner` (as in "a Vulkan device") has.
inline uint64_t PickNative(std::string_view kind, const char* owner,
                           std::initializer_list<sw_native_handle> handles) {
  std::string kinds;
  for (const sw_native_handle& handle : handles) {
    if (handle.kind == kind) return handle.value;
    kinds.append(kinds.empty() ? "" : ", ").append(handle.kind);
  }
  throw Error(SW_NOT_FOUND, std::string(owner) + " has no native handle of the kind '" +
                                std::string(kind) + "', only: " + kinds);
}

// For a part of an application's buffer, which is named as in "cl_mem".
inline void CheckWithin(const char* name, uint64_t whole_size, uint64_t offset, uint64_t size) {
  if (offset <= whole_size && size <= whole_size - offset) return;
  throw Error(SW_OUT_OF_RANGE, std::to_string(size) + " bytes at offset " + std::to_string(offset) +
                                   " reach past the " + std::to_string(whole_size) +
                                   " bytes of the " + name);
}

// The handles of an adoption or a buffer: each of one of `kinds`, and no two of the same.
class GivenHandles {
 public:
  GivenHandles(const sw_adoption& adoption, std::initializer_list<std::string_view> kinds)
      : GivenHandles({adoption.handles, adoption.handle_count}, kinds) {}
  GivenHandles(std::span<const sw_native_handle> handles,
               std::initializer_list<std::string_view> kinds)
      : handles_(handles) {
    for (const std::string_view kind : kinds) kinds_.append(kinds_.empty() ? "" : ", ") += kind;
    for (const sw_native_handle& handle : handles_) {
      if (std::find(kinds.begin(), kinds.end(), handle.kind) == kinds.end()) {
        Refuse(handle.kind, "is unknown; the kinds are: " + kinds_);
      }
      if (Find(handle.kind) != &handle) Refuse(handle.kind, "is given twice");
    }
  }

  bool Has(const char* kind) const { return Find(kind) != nullptr; }
  uint64_t NumberOrZero(const char* kind) const { return Has(kind) ? Find(kind)->value : 0; }

  // A pointer that is not null, or a 32-bit number.
  template <typename Handle>
  Handle Get(const char* kind) const {
    const sw_native_handle* handle = Find(kind);
    if (handle == nullptr) Refuse(kind, "is missing; the kinds are: " + kinds_);
    if constexpr (std::is_pointer_v<Handle>) {
      if (handle->value == 0) Refuse(kind, "is null");
      return reinterpret_cast<Handle>(handle->value);  // NOLINT(performance-no-int-to-ptr)
    } else {
      if (handle->value > UINT32_MAX) Refuse(kind, "does not fit in 32 bits");
      return static_cast<Handle>(handle->value);
    }
  }

 private:
  [[noreturn]] static void Refuse(const std::string& kind, const std::string& fault) {
    throw Error(SW_INVALID_ARGUMENT, "the native handle '" + kind + "' " + fault);
  }

  const sw_native_handle* Find(std::string_view kind) const {
    for (const sw_native_handle& handle : handles_) {
      if (handle.kind == kind) return &handle;
    }
    return nullptr;
  }

  std::span<const sw_native_handle> handles_;
  std::string kinds_;
};

// The application's own lock, if it gave one.
struct ApplicationLock {
  static ApplicationLock Of(const sw_adoption& adoption) {
    return {adoption.lock, adoption.unlock, adoption.user_data};
  }

  void(SW_CALL* lock)(void*) = nullptr;
  void(SW_CALL* unlock)(void*) = nullptr;
  void* user_data = nullptr;
};

// Keeps our threads, and the application's too, from using a queue at the same time.
class QueueMutex {
 public:
  // Before any use.
  void Share(const ApplicationLock& application) { application_ = application; }

  void lock() {
    mutex_.lock();
    if (application_.lock != nullptr) application_.lock(application_.user_data);
  }
  void unlock() {
    if (application_.unlock != nullptr) application_.unlock(application_.user_data);
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  ApplicationLock application_;
};

// The devices that were found, and then those that were adopted. References stay valid.
template <typename PhysicalDevice>
class DeviceList {
 public:
  DeviceList() = default;
  DeviceList(const DeviceList&) = delete;
  DeviceList& operator=(const DeviceList&) = delete;

  // Only before any other use. It goes after those of the same or a lower rank.
  template <typename Rank>
  void AddFound(PhysicalDevice device, const Rank& rank) {
    auto place = found_.begin();
    while (place != found_.end() && rank(*place) <= rank(device)) ++place;
    found_.insert(place, std::move(device));
  }

  // Returns its index.
  uint32_t AddAdopted(PhysicalDevice device) {
    const std::scoped_lock lock(mutex_);
    adopted_.push_back(std::move(device));
    return static_cast<uint32_t>(found_.size() + adopted_.size() - 1);
  }

  const std::vector<PhysicalDevice>& found() const { return found_; }
  size_t size() const {
    const std::scoped_lock lock(mutex_);
    return found_.size() + adopted_.size();
  }

  const PhysicalDevice& operator[](size_t index) const {
    if (index < found_.size()) return found_[index];
    const std::scoped_lock lock(mutex_);
    return adopted_[index - found_.size()];
  }

 private:
  std::vector<PhysicalDevice> found_;
  mutable std::mutex mutex_;
  std::deque<PhysicalDevice> adopted_;
};

}  // namespace sw::plugin
