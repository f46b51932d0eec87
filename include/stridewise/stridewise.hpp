// A header-only C++17 wrapper of the C interface: handles that release themselves, and errors as
// exceptions.
//
//   namespace sw = stridewise;
//   const sw::View x = sw::FromHost(sw::GetDevice("vulkan"), {2, 2}, std::vector{1., 2., 3., 4.});
//   const std::vector<double> sums = sw::ToHost<double>(sw::Op("sum", x, 1));
//
// A handle converts to its C pointer, so the rest of the C interface is at hand:
//
//   sw::View row;
//   sw::Check(sw_view_slice(x, 0, 0, 1, 1, row.out()));
#ifndef STRIDEWISE_STRIDEWISE_HPP_
#define STRIDEWISE_STRIDEWISE_HPP_

#include <complex>
#include <cstddef>
#include <iterator>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "stridewise/stridewise.h"

namespace stridewise {

class Error : public std::runtime_error {
 public:
  Error(sw_code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  sw_code code() const { return code_; }

 private:
  sw_code code_;
};

// Releases a failure's status and throws it as an Error.
inline void Check(sw_status* status) {
  if (status == nullptr) return;
  const std::unique_ptr<sw_status, decltype(&sw_status_release)> owner(status, sw_status_release);
  throw Error(sw_status_code(status), sw_status_message(status));
}

// Apart from the functions, so that a handle as an argument never brings those in to clash with a
// program's own.
namespace handles {

// One reference, or none. Copies refer to the same object.
template <typename T>
class Handle {
 public:
  Handle() = default;
  Handle(const Handle& other) : handle_(other.handle_) { sw_retain(handle_); }
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() { sw_release(handle_); }

  // A new reference to a handle that was only borrowed.
  static Handle Retain(T* borrowed) {
    Handle handle;
    sw_retain(borrowed);
    handle.handle_ = borrowed;
    return handle;
  }

  // For a C call to fill. It first releases what it holds, so that must not be an input.
  T** out() {
    sw_release(std::exchange(handle_, nullptr));
    return &handle_;
  }
  T* get() const { return handle_; }
  operator T*() const { return handle_; }

 private:
  T* handle_ = nullptr;
};

// It would release twice.
template <typename T>
void sw_release(const Handle<T>& handle) = delete;

}  // namespace handles

using handles::Handle;
using Buffer = Handle<sw_buffer>;
using Device = Handle<sw_device>;
using Function = Handle<sw_function>;
using List = Handle<sw_list>;
using Queue = Handle<sw_queue>;
using Semaphore = Handle<sw_semaphore>;
using View = Handle<sw_view>;

// A dtype as an argument, where a plain sw_dtype would be an integer: DType{SW_FLOAT32}.
struct DType {
  sw_dtype value;
};

template <typename... Values>
List MakeList(const Values&... values);

namespace internal {

template <typename T>
inline constexpr bool kIsComplex =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
template <typename T>
inline constexpr bool kIsVector = false;
template <typename T>
inline constexpr bool kIsVector<std::vector<T>> = true;

template <typename T>
constexpr sw_dtype DTypeOf() {
  constexpr bool kIsFloat = std::is_same_v<T, float> || std::is_same_v<T, double>;
  static_assert(std::is_integral_v<T> || kIsFloat || kIsComplex<T>, "this type is no dtype");
  constexpr uint32_t kBits = sizeof(T) * 8;
  if (std::is_same_v<T, bool>) return SW_BOOL;
  if (kIsComplex<T>) return SW_DTYPE(SW_DTYPE_CODE(SW_COMPLEX64), kBits);
  if (kIsFloat) return SW_DTYPE(SW_DTYPE_CODE(SW_FLOAT32), kBits);
  return SW_DTYPE(SW_DTYPE_CODE(std::is_signed_v<T> ? SW_INT8 : SW_UINT8), kBits);
}

template <typename T>
void Append(sw_list* list, const T& value) {
  if constexpr (std::is_same_v<T, std::nullptr_t>) {
    Check(sw_list_set_object(list, SW_APPEND, nullptr));
  } else if constexpr (std::is_same_v<T, bool>) {
    Check(sw_list_set_bool(list, SW_APPEND, value));
  } else if constexpr (std::is_floating_point_v<T>) {
    Check(sw_list_set_float64(list, SW_APPEND, value));
  } else if constexpr (std::is_signed_v<T>) {
    Check(sw_list_set_int64(list, SW_APPEND, value));
  } else if constexpr (std::is_unsigned_v<T>) {
    Check(sw_list_set_uint64(list, SW_APPEND, value));
  } else if constexpr (kIsComplex<T>) {
    Check(sw_list_set_complex(list, SW_APPEND, value.real(), value.imag()));
  } else if constexpr (std::is_same_v<T, DType>) {
    Check(sw_list_set_dtype(list, SW_APPEND, value.value));
  } else if constexpr (std::is_convertible_v<T, std::string>) {
    Check(sw_list_set_string(list, SW_APPEND, std::string(value).c_str()));
  } else if constexpr (kIsVector<T>) {
    const List items = MakeList();
    for (const auto& item : value) Append(items, item);
    Append(list, items);
  } else {
    Check(sw_list_set_object(list, SW_APPEND, value));
  }
}

inline sw_view_info Describe(const sw_view* view) {
  sw_view_info info{};
  info.struct_size = sizeof info;
  Check(sw_view_describe(view, &info));
  return info;
}

inline std::string NameOf(sw_dtype dtype) {
  const char* name = nullptr;
  Check(sw_dtype_name(dtype, &name));
  return name;
}

// No exception may pass through the library.
template <typename Body>
sw_status* SW_CALL Trace(void* body, const sw_list* arguments, sw_list* results) noexcept {
  try {
    const auto value = (*static_cast<Body*>(body))(arguments);
    if constexpr (kIsVector<std::decay_t<decltype(value)>>) {
      for (const auto& item : value) Append(results, item);
    } else {
      Append(results, value);
    }
    return nullptr;
  } catch (const Error& error) {
    return sw_status_create(error.code(), error.what());
  } catch (const std::bad_alloc& error) {
    return sw_status_create(SW_OUT_OF_MEMORY, error.what());
  } catch (const std::exception& error) {
    return sw_status_create(SW_INVALID_ARGUMENT, error.what());
  } catch (...) {
    return sw_status_create(SW_INVALID_ARGUMENT, "the function's body threw an exception");
  }
}

template <typename Body>
void SW_CALL Delete(void* body) {
  delete static_cast<Body*>(body);
}

}  // namespace internal

// "driver" or "driver:index"; null is the default device.
inline Device GetDevice(const char* name = nullptr) {
  Device device;
  Check(sw_device_get(name, device.out()));
  return device;
}

// ---- Lists ----

// Takes handles, numbers, strings, DTypes, vectors of those, and nullptr for a default.
template <typename... Values>
List MakeList(const Values&... values) {
  List list;
  Check(sw_list_create(list.out()));
  (internal::Append(list, values), ...);
  return list;
}

inline View ViewAt(const sw_list* list, int64_t index) {
  View view;
  Check(sw_list_get_object(list, index, SW_KIND_VIEW, view.out()));
  return view;
}

// ---- Views ----

inline std::vector<int64_t> Shape(const sw_view* view) {
  const sw_view_info info = internal::Describe(view);
  return {info.shape, info.shape + info.rank};
}

// See sw_view_shape. ViewAt gives the sizes in it.
inline List Sizes(sw_view* view) {
  List sizes;
  Check(sw_view_shape(view, sizes.out()));
  return sizes;
}

// A copy of row-major values, from any contiguous container. Their type gives the dtype.
template <typename Values>
View FromHost(sw_device* device, const std::vector<int64_t>& shape, const Values& values) {
  using T = std::decay_t<decltype(*std::data(values))>;
  View view;
  Check(sw_view_from_host(device, internal::DTypeOf<T>(), static_cast<int32_t>(shape.size()),
                          shape.data(), std::data(values), std::size(values) * sizeof(T),
                          view.out()));
  return view;
}

// Waits for the array and copies it in row-major order. T must be its dtype.
template <typename T>
std::vector<T> ToHost(sw_view* view) {
  const sw_view_info info = internal::Describe(view);
  if (info.dtype != internal::DTypeOf<T>()) {
    throw Error(SW_WRONG_TYPE, "ToHost: the array is " + internal::NameOf(info.dtype) + ", not " +
                                   internal::NameOf(internal::DTypeOf<T>()));
  }
  size_t count = 1;
  for (int32_t axis = 0; axis < info.rank; ++axis) count *= static_cast<size_t>(info.shape[axis]);
  // A vector of bools is packed.
  std::vector<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>> values(count);
  Check(sw_view_read(view, values.data(), count * sizeof(T)));
  if constexpr (std::is_same_v<T, bool>) {
    return {values.begin(), values.end()};
  } else {
    return values;
  }
}

// ---- Ops, fused functions and kernels ----

inline Function FindOp(const char* name) {
  Function function;
  Check(sw_op_find(name, function.out()));
  return function;
}

// Calls an op or a fused function with what MakeList takes, and returns all of its results.
template <typename... Arguments>
List Call(sw_function* function, const Arguments&... arguments) {
  List results = MakeList();
  Check(sw_function_call(function, nullptr, MakeList(arguments...), nullptr, results));
  return results;
}

// Calls an op by name, and returns its first result.
template <typename... Arguments>
View Op(const char* name, const Arguments&... arguments) {
  return ViewAt(Call(FindOp(name), arguments...), 0);
}

// See sw_function_fuse. `body` takes the arguments as a `const sw_list*`, and returns a View or a
// vector of them. What it throws reaches the caller of Call as an Error.
template <typename Body>
Function Fuse(const char* name, Body body) {
  auto owner = std::make_unique<Body>(std::move(body));
  Function function;
  Check(sw_function_fuse(name, internal::Trace<Body>, owner.get(), internal::Delete<Body>,
                         function.out()));
  [[maybe_unused]] const Body* owned_by_function = owner.release();
  return function;
}

// See sw_program_export. `body` is as for Fuse, and is called before this returns.
template <typename Body>
Function Export(const char* name, sw_device* device, const sw_list* parameters, Body body) {
  Function program;
  Check(sw_program_export(name, internal::Trace<Body>, &body, device, parameters, program.out()));
  return program;
}

// See sw_kernel_create.
inline Function MakeKernel(const char* source, const char* entry = nullptr) {
  Function kernel;
  Check(sw_kernel_create(source, entry, kernel.out()));
  return kernel;
}

// Runs one work-item for each point of the grid, in workgroups of the library's choice.
template <typename... Arguments>
void Dispatch(sw_function* kernel, const std::vector<int64_t>& grid,
              const Arguments&... arguments) {
  Check(sw_kernel_dispatch(kernel, nullptr, MakeList(arguments...),
                           static_cast<int32_t>(grid.size()), grid.data(), nullptr));
}

}  // namespace stridewise

#endif  // STRIDEWISE_STRIDEWISE_HPP_
