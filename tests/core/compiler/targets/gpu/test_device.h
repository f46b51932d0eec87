// The first device of a GPU plugin, driven through the driver table alone.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/compiler/targets/target.h"
#include "stridewise/plugin.h"

// With no core here, the tests are the source of statuses.
struct sw_status {
  sw_code code = SW_OK;
  std::string message;
};

namespace sw::test {

// The plugin under test, which each test program defines.
struct Backend {
  const char* plugin;  // its path
  const char* format;
  TargetCode (*compile)(const ir::Kernel&, const TargetFeatures&);
};
extern const Backend kBackend;

const sw_driver_table& Driver();
sw_driver_device* Device();

// Releases a status and returns what it held.
sw_status Take(sw_status* status);
// Throws on a failure.
void Check(sw_status* status);

struct Memory {
  std::shared_ptr<sw_driver_memory> handle;
  void* host_address = nullptr;
};
Memory Allocate(uint32_t kind, uint64_t size);
Memory ImportHost(void* data, uint64_t size);

sw_executable_source SourceOf(const ir::Kernel& kernel, const std::string& code);
std::shared_ptr<sw_driver_executable> CreateExecutable(const ir::Kernel& kernel,
                                                       const TargetFeatures& features = {});

// Both have SW_COMMAND_FLAG_AFTER_BARRIER.
sw_copy_command Copy(const Memory& source, uint64_t source_offset, const Memory& target,
                     uint64_t target_offset, uint64_t length);
sw_dispatch_command Dispatch(sw_driver_executable* executable, uint32_t workgroups,
                             const sw_binding* bindings, const void* constants = nullptr);

class Queue {
 public:
  Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  sw_driver_queue* handle() const { return handle_; }
  void Submit(const std::vector<const sw_command*>& commands);
  void Finish();

 private:
  sw_driver_queue* handle_ = nullptr;
  uint64_t submitted_ = 0;
};

// A vector's bytes, to be changed in place.
struct Data {
  template <typename T>
  Data(std::vector<T>& values) : bytes(values.data()), size(values.size() * sizeof(T)) {}

  void* bytes;
  uint64_t size;
};

struct RunOptions {
  uint32_t workgroups = 1;
  const void* constants = nullptr;
  uint64_t offset = 0;  // of each binding within its data
  TargetFeatures features;
};

// Copies each binding's data to the device, runs the kernel and copies the data back.
void RunKernel(const ir::Kernel& kernel, const std::vector<Data>& data,
               const RunOptions& options = {});

}  // namespace sw::test
