// What the mocks of NVIDIA's libraries share. Their work is enqueued as a kernel's is. It is done
// by plain loops, or by the LAPACK that NumPy uses.
#pragma once

#include <dlfcn.h>

#include <cstring>
#include <string>

#include "tests/plugins/cuda/mock/state.h"

namespace mock {

// Of cudaDataType.
enum DataType : uint8_t {
  kFloat = 0,
  kDouble = 1,
  kHalf = 2,
  kComplex = 4,
  kDoubleComplex = 5,
  kBfloat = 14
};

inline size_t SizeOf(int type) {
  switch (type) {
    case kFloat: return 4;
    case kDouble:
    case kComplex: return 8;
    case kDoubleComplex: return 16;
    default: Require(type == kHalf || type == kBfloat, "the type is unknown"); return 2;
  }
}

inline bool IsComplex(int type) { return type == kComplex || type == kDoubleComplex; }

// Of a library that keeps the stream in its handle.
struct LibraryHandle : Object {
  Stream* stream = nullptr;
};

template <typename T>
int CreateHandle(T** handle) {
  return Call(__func__, [&] { *handle = Create<T>(); });
}

template <typename T>
int DestroyHandle(T* handle) {
  return Call(__func__, [&] { Destroy(handle); });
}

inline int SetStream(LibraryHandle* handle, Stream* stream) {
  return Call(__func__, [&] { Use(handle).stream = &StreamOf(stream); });
}

struct Bytes {
  const void* address;
  size_t size;
  size_t alignment = 1;
};

inline void EnqueueCall(Stream* stream, const std::vector<Bytes>& memory,
                        std::function<void()> run) {
  Require(stream != nullptr, "no stream was set");
  Work work{.run = std::move(run)};
  for (const auto& [address, size, alignment] : memory) {
    if (size == 0) continue;
    work.uses.push_back(reinterpret_cast<uint64_t>(address));
    Require(work.uses.back() % alignment == 0, "an array is misaligned");
    Require(work.uses.back() + size <= FindMemory(work.uses.back()).end,
            "an array is out of reach");
  }
  Enqueue(*stream, std::move(work));
}

inline Bytes Matrix(int type, const void* address, int64_t leading, int64_t columns) {
  return {address, SizeOf(type) * leading * columns, SizeOf(type)};
}

// Work may leave anything in its workspace.
inline Bytes Workspace(Stream* stream, void* address, size_t size) {
  Require(size == 0 || reinterpret_cast<uint64_t>(address) % 256 == 0,
          "the workspace is misaligned");
  if (size > 0) EnqueueCall(stream, {{address, size}}, [=] { std::memset(address, 0xFF, size); });
  return {address, size};
}

// Calls a routine in Fortran's manner: numbers go by address, and the lengths of strings come last.
template <typename... Arguments>
void Lapack(int type, const std::string& name, Arguments... arguments) {
  static void* const kLibrary = dlopen("liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
  Require(kLibrary != nullptr, "there is no LAPACK");
  void* routine = dlsym(kLibrary, ("sd??cz"[type] + name + "_").c_str());
  Require(routine != nullptr, "LAPACK lacks the routine");
  const auto pass = [](auto& argument) -> const void* {
    if constexpr (std::is_pointer_v<std::remove_reference_t<decltype(argument)>>) {
      return argument;
    } else {
      return &argument;
    }
  };
  reinterpret_cast<void (*)(decltype(pass(arguments))..., size_t, size_t, size_t, size_t)>(routine)(
      pass(arguments)..., 1, 1, 1, 1);
}

// Defines a function for each of LAPACK's four types.
#define MOCK_FOR_EACH_TYPE(DEFINE) \
  DEFINE(S, kFloat, orgqr)         \
  DEFINE(D, kDouble, orgqr) DEFINE(C, kComplex, ungqr) DEFINE(Z, kDoubleComplex, ungqr)

}  // namespace mock
