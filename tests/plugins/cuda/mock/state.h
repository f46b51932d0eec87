// A stand-in for libcuda.so.1 with two GPUs, whose memory is the host's.
//
// Work runs only when something waits for it, and then only with the work that CUDA's rules put
// before it, so a missing order leaves stale data. A call that breaks one of those rules fails, is
// counted, and prints a line that starts with "mock CUDA".
//
//   STRIDEWISE_TEST_CUDA_CAPABILITY   the GPUs' compute capability, by default 90
//   STRIDEWISE_TEST_CUDA_PTX          a folder that gets all PTX that is compiled
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>

#include "tests/plugins/cuda/mock/ptx.h"

#define MOCK_EXPORT extern "C" __attribute__((visibility("default")))

// What the tests read and set: see mock_cuda.py.
struct Controls {
  int64_t starts, waits, copies, imports, live_imports, live_mappings, misuses;
  int64_t live_objects, started_devices, compilations, graph_launches, node_updates;
  int64_t import_result, push_result, wait_result, launch_result;
  int64_t solver_elements;  // If not 0, the workspace that cuSOLVER's typed routines ask for.
  // No work ends while this is set. A host that waits all the same clears it.
  int64_t is_paused;
  std::array<char, 16> uuid;  // of the second GPU
};
MOCK_EXPORT Controls controls;

namespace mock {

inline constexpr int kDevices = 2;
inline constexpr int kFirstDevice = 10;  // A handle need not be the ordinal.
inline constexpr int kInvalidValue = 1;

// Thrown for a result that is no fault of the caller's.
struct Failure : std::exception {
  explicit Failure(int64_t code) : result(static_cast<int>(code)) {}
  int result;
};

inline void FailIfSet(int64_t result) {
  if (result != 0) throw Failure(result);
}

inline void Require(bool holds, const char* rule) {
  if (!holds) throw std::runtime_error(rule);
}

struct Context;

struct Object {
  virtual ~Object() = default;
  Context* context = nullptr;
};

using WorkId = uint64_t;  // 0 stands for none

struct Stream : Object {
  bool is_blocking = false;
  WorkId last = 0;
};

struct Context : Object {
  int device = 0;
  int retains = 0;
  int sticky_result = 0;
  Stream legacy;
  std::set<Stream*> blocking;
};

struct Work {
  Context* context;
  std::vector<WorkId> after;
  std::vector<uint64_t> uses;  // addresses and handles that must stay valid
  std::function<void()> run;
};

struct State {
  std::recursive_mutex mutex;
  std::map<const void*, std::unique_ptr<Object>> objects;
  std::map<uint64_t, uint64_t> memory;  // the end of each range that kernels can reach
  std::vector<Range> foreign_memory;    // what the tests have declared, which may overlap
  std::map<WorkId, Work> pending;
  WorkId last_work = 0;
};

State& TheState();
std::vector<Context*>& ContextStack();
Context& Current();
Context& Primary(int device);

// Runs the body of an entry point under the lock, and gives its result.
int Call(const char* name, const std::function<void()>& body);

// In the current context.
template <typename T>
T* Create() {
  auto object = std::make_unique<T>();
  T* handle = object.get();
  handle->context = &Current();
  TheState().objects[handle] = std::move(object);
  ++controls.live_objects;
  return handle;
}

// The handle must be alive, of that type and of the current context.
template <typename T>
T& Use(const T* handle) {
  const auto found = TheState().objects.find(handle);
  T* object = found == TheState().objects.end() ? nullptr : dynamic_cast<T*>(found->second.get());
  Require(object != nullptr, "the handle is not alive");
  Require(object->context == &Current(), "the handle is of another context");
  return *object;
}

template <typename T>
void Destroy(const T* handle) {
  Use(handle);
  TheState().objects.erase(handle);
  --controls.live_objects;
}

// It takes the handles of the default streams too.
Stream& StreamOf(Stream* handle);
WorkId Enqueue(Stream& stream, Work work);
// Runs the work and all that comes before it.
void Finish(std::set<WorkId> wanted);
void FinishAll(const Context* context);
void RequireUnused(Range range);
Range FindMemory(uint64_t address);

}  // namespace mock
