// Lists, devices and op calls in few words, for `run` and `bench`.
//
//   const auto total = ViewAt(CallOp("sum", ListOf(x)), 0);
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "client.h"

namespace sw::cli {

using client::Check;
using client::Owned;
using stridewise::ViewAt;

// Of integers, dtypes and handles; nullptr makes a null slot.
template <typename... Items>
Owned<sw_list> ListOf(const Items&... items) {
  Owned<sw_list> list;
  Check(sw_list_create(list.out()));
  [[maybe_unused]] const auto append = [&]<typename T>(const T& item) {
    if constexpr (std::is_same_v<T, sw_dtype>) {
      Check(sw_list_set_dtype(list, SW_APPEND, item));
    } else if constexpr (std::is_integral_v<T>) {
      Check(sw_list_set_int64(list, SW_APPEND, item));
    } else {
      Check(sw_list_set_object(list, SW_APPEND, item));
    }
  };
  (append(items), ...);
  return list;
}

template <typename T>
T ValueAt(sw_status*(SW_CALL* get)(const sw_list*, int64_t, T*), const sw_list* list,
          int64_t index) {
  T value{};
  Check(get(list, index, &value));
  return value;
}

inline Owned<sw_list> CallOp(const char* name, const sw_list* arguments) {
  Owned<sw_list> results = ListOf();
  Check(sw_op_call(name, nullptr, arguments, nullptr, results));
  return results;
}

// An empty name stands for the default.
inline Owned<sw_device> DeviceNamed(const std::string& name) {
  Owned<sw_device> device;
  Check(sw_device_get(name.empty() ? nullptr : name.c_str(), device.out()));
  return device;
}

inline std::string DTypeName(sw_dtype dtype) {
  const char* name = nullptr;
  Check(sw_dtype_name(dtype, &name));
  return name;
}

inline std::string NameOf(const sw_device* device) {
  const char* name = nullptr;
  Check(sw_device_name(device, &name));
  return name;
}

}  // namespace sw::cli
