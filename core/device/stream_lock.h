// The lock that the parts of Stream take.
#pragma once

#include "core/device/device.h"

namespace sw {

// Holds the device's mutex. On a caller's thread it then drops finished work, which may call
// deleters.
class Stream::Lock : public std::unique_lock<std::mutex> {
 public:
  static Lock ForCaller(Stream& stream) {
    stream.device_.CheckUsable();
    return {stream, true};
  }
  static Lock ForClosingCaller(Stream& stream) { return {stream, true}; }
  static Lock ForRuntime(Stream& stream) { return {stream, false}; }

  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (!drops_finished_ || !owns_lock() || stream_.common().finished.empty()) return;
    std::list<Batch> finished;
    finished.swap(stream_.common().finished);
    unlock();
  }

 private:
  Lock(Stream& stream, bool drops_finished)
      : unique_lock(stream.device_.mutex()), stream_(stream), drops_finished_(drops_finished) {}

  Stream& stream_;
  bool drops_finished_;
};

inline Stream::Common& Stream::common() const { return device_.default_stream().common_; }

}  // namespace sw
