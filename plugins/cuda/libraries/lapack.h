// What the calls of cuSOLVER and of cuBLAS's triangular solver share. Both take one column-major
// matrix at a time, through a handle that holds the stream and some memory of the device's.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <vector>

#include "cuda/libraries/call.h"

namespace sw::cuda {

// Of cublasFillMode_t.
inline constexpr int kLowerTriangle = 0;
inline constexpr int kUpperTriangle = 1;

// The letter by which LAPACK names the routines for a dtype.
inline std::string LetterOf(sw_dtype dtype) {
  if (IsComplex(dtype)) return dtype == SW_COMPLEX64 ? "C" : "Z";
  return dtype == SW_FLOAT32 ? "S" : "D";
}

// The routines count a matrix's elements in ints, and load both parts of a complex number at once.
inline bool SuitsRoutines(const Request& request) {
  for (size_t i = 0; i < request.size(); ++i) {
    const sw_offload_tensor& x = request[i];
    if (x.alignment % ItemSize(x.dtype) != 0) return false;
    if (x.rank == 3 && x.shape[1] * x.shape[2] > INT32_MAX) return false;
  }
  return true;
}

// Whether a call for each of these matrices beats the core's kernels, which take a whole batch at
// once, and a small matrix in one launch.
inline bool IsFewAndLarge(const sw_offload_tensor& matrices) {
  return matrices.shape[0] <= 3 && std::min(matrices.shape[1], matrices.shape[2]) > 32;
}

// Makes the streams that use one handle take turns on the device, since they share its memory.
class SharedHandle {
 public:
  SharedHandle(const ContextRef& context, Handle handle,
               const LibraryFunction<Handle, Stream>& set_stream)
      : context_(context),
        handle_(handle),
        set_stream_(set_stream),
        last_use_(MakeEvent(context, kEventWithoutTiming)) {}

  // For a call that enqueues nothing.
  std::unique_lock<std::mutex> Lock() { return std::unique_lock(mutex_); }

  void Use(Stream stream, const std::function<void()>& enqueue) {
    const std::scoped_lock lock(mutex_);
    SW_CUDA_CALL(context_.api, cuStreamWaitEvent, stream, last_use_.get(), 0);
    set_stream_(handle_, stream);
    enqueue();
    SW_CUDA_CALL(context_.api, cuEventRecord, last_use_.get(), stream);
  }

 private:
  const ContextRef& context_;
  Handle handle_;
  const LibraryFunction<Handle, Stream>& set_stream_;
  const OwnedEvent last_use_;
  std::mutex mutex_;
};

// Calls a routine for each member of the batch.
class EachMatrix : public LibraryCall {
 public:
  struct Arguments {
    std::vector<void*> tensors;
    void* workspace;
    Stream stream;
  };
  using Routine = std::function<void(const Arguments&)>;

  EachMatrix(SharedHandle& handle, const Request& request, int64_t count, size_t bytes,
             Routine routine)
      : handle_(handle), count_(count), routine_(std::move(routine)) {
    workspace_bytes = bytes;
    for (size_t i = 0; i < request.size(); ++i) {
      steps_.push_back(request[i].strides[0] * ItemSize(request[i].dtype));
    }
  }

  void Run(std::span<void* const> tensors, void* workspace, Stream stream) override {
    Arguments arguments{{tensors.begin(), tensors.end()}, workspace, stream};
    handle_.Use(stream, [&] {
      for (int64_t member = 0; member < count_; ++member) {
        for (size_t i = 0; i < tensors.size(); ++i) {
          arguments.tensors[i] = static_cast<std::byte*>(tensors[i]) + (member * steps_[i]);
        }
        routine_(arguments);
      }
    });
  }

 private:
  SharedHandle& handle_;
  const int64_t count_;
  const Routine routine_;
  std::vector<int64_t> steps_;  // in bytes
};

}  // namespace sw::cuda
