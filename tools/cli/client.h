// A few C++ conveniences over the public C interface, for the command and the tests.
//
//   Owned<sw_list> list;
//   Check(sw_list_create(list.out()));
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "stridewise/stridewise.h"

namespace sw::client {

class Failure : public std::runtime_error {
 public:
  explicit Failure(const sw_status* status)
      : std::runtime_error(sw_status_message(status)), code_(sw_status_code(status)) {}
  sw_code code() const { return code_; }

 private:
  sw_code code_;
};

inline void Check(sw_status* status) {
  if (status == nullptr) return;
  const Failure failure(status);
  sw_status_release(status);
  throw Failure(failure);
}

template <typename Handle>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned& other) : handle_(other.handle_) { sw_retain(handle_); }
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { sw_release(handle_); }

  // For a call to fill, while it is empty.
  Handle** out() { return &handle_; }
  Handle* get() const { return handle_; }
  operator Handle*() const { return handle_; }

 private:
  Handle* handle_ = nullptr;
};

inline int64_t SizeOf(const sw_list* list) {
  int64_t size = 0;
  Check(sw_list_size(list, &size));
  return size;
}

inline std::string StringAt(const sw_list* list, int64_t index) {
  const char* text = nullptr;
  Check(sw_list_get_string(list, index, &text));
  return text;
}

inline int64_t Query(sw_device* device, const char* name) {
  int64_t value = 0;
  Check(sw_device_query(device, name, &value));
  return value;
}

}  // namespace sw::client
