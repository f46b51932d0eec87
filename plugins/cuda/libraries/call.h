// What the ops that NVIDIA's libraries take have in common. See stridewise/offload.h.
//
// The libraries' own types are declared as far as they are used, so that no toolkit is needed to
// build. Their handles are opaque pointers, and their enumerations and statuses are ints.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "cuda/context.h"
#include "stridewise/offload.h"

namespace sw::cuda {

using Handle = void*;

// One op of a library, prepared for fixed layouts.
class LibraryCall {
 public:
  virtual ~LibraryCall() = default;

  // For any thread, on which the device's context must be current.
  virtual void Run(std::span<void* const> tensors, void* workspace, Stream stream) = 0;

  // The libraries want their workspaces aligned so.
  static constexpr uint64_t kWorkspaceAlignment = 256;
  size_t workspace_bytes = 0;
};

// What a GPU could move in the time that a launch takes.
inline constexpr double kBytesOfLaunch = 8e6;

class Request {
 public:
  explicit Request(const sw_offload_request& given) : given_(given) {}

  std::string_view name() const { return given_.name; }
  size_t size() const { return given_.tensor_count; }
  const sw_offload_tensor& operator[](size_t i) const { return *given_.tensors[i]; }
  template <typename Parameters>
  const Parameters& parameters() const {
    return *static_cast<const Parameters*>(given_.parameters);
  }

  // Whether to take an op that the library is known to be faster at, or not.
  bool Wants(bool is_faster) const {
    return is_faster || (given_.flags & SW_OFFLOAD_FLAG_ALWAYS) != 0;
  }
  // Whether a gain outweighs the core's further kernels. It is measured in the bytes that the GPU
  // could move in that time.
  bool Outweighs(double gain) const {
    return given_.extra_bytes == 0 ||
           gain > kBytesOfLaunch + static_cast<double>(given_.extra_bytes);
  }

 private:
  const sw_offload_request& given_;
};

inline int64_t ItemSize(sw_dtype dtype) { return SW_DTYPE_BITS(dtype) / 8; }
inline bool IsComplex(sw_dtype dtype) { return dtype == SW_COMPLEX64 || dtype == SW_COMPLEX128; }

// Factors as cuBLAS takes them, by address. Those of half floats are float32.
inline const void* OneOf(sw_dtype dtype) {
  alignas(16) static constexpr std::array<float, 2> kFloat = {1, 0};
  alignas(16) static constexpr std::array<double, 2> kDouble = {1, 0};
  return dtype == SW_FLOAT64 || dtype == SW_COMPLEX128 ? static_cast<const void*>(&kDouble)
                                                       : &kFloat;
}
inline const void* Zero() {
  alignas(16) static constexpr std::array<double, 2> kZero{};
  return &kZero;
}

// As cudaDataType.
inline int DataTypeOf(sw_dtype dtype) {
  switch (dtype) {
    case SW_FLOAT32: return 0;
    case SW_FLOAT64: return 1;
    case SW_FLOAT16: return 2;
    case SW_COMPLEX64: return 4;
    case SW_COMPLEX128: return 5;
    case SW_BFLOAT16: return 14;
    default: throw Error(SW_UNSUPPORTED, "NVIDIA's libraries do not take this dtype");
  }
}

// A function of a library, which throws if it fails.
template <typename... Parameters>
class LibraryFunction {
 public:
  // `out_of_memory` is the status by which the library says so.
  LibraryFunction(const plugin::Library& library, std::string name, int out_of_memory)
      : name_(std::move(name)),
        out_of_memory_(out_of_memory),
        function_(library.Find<int (*)(Parameters...)>(name_.c_str())) {}

  void operator()(Parameters... arguments) const {
    const int status = function_(arguments...);
    if (status == 0) return;
    throw Error(status == out_of_memory_ ? SW_OUT_OF_MEMORY : SW_INTERNAL,
                name_ + " failed with status " + std::to_string(status));
  }
  // For destructors.
  void Try(Parameters... arguments) const noexcept { function_(arguments...); }

 private:
  std::string name_;
  int out_of_memory_;
  int (*function_)(Parameters...);
};

// An object of a library, which is destroyed in its context.
template <typename Object = Handle>
class LibraryObject {
 public:
  template <typename Create, typename... Arguments>
  LibraryObject(const ContextRef& context, const LibraryFunction<Object>& destroy,
                const Create& create, Arguments... arguments)
      : context_(context), destroy_(destroy) {
    create(&object_, arguments...);
  }
  LibraryObject(const LibraryObject&) = delete;
  LibraryObject& operator=(const LibraryObject&) = delete;
  ~LibraryObject() {
    TryInContext(context_, [&] { destroy_.Try(object_); });
  }

  Object get() const { return object_; }

 private:
  const ContextRef& context_;
  const LibraryFunction<Object>& destroy_;
  Object object_{};
};

}  // namespace sw::cuda
