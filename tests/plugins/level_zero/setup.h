// The Level Zero plugin's classes on the test driver, behind the loader with its validation on.
#pragma once

#include <string_view>

#include "core/compiler/ir/ir.h"
#include "level_zero/executable.h"
#include "level_zero/instance.h"
#include "level_zero/memory.h"
#include "level_zero/queue.h"
#include "tests/core/compiler/targets/gpu/test_device.h"

namespace sw::level_zero {

// Enough for a transfer to take the copy engine.
inline constexpr uint64_t kBulkBytes = uint64_t{2} << 20;

const Instance& TheInstance();

// The code of a kernel, and the source that describes it.
struct Code {
  explicit Code(const ir::Kernel& kernel);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  std::string bytes;
  sw_executable_source source;
};

// x[index] = 3 * x[index] + 1, where the index is the 64-bit constant.
ir::Kernel Step(DType type = DType::kUint32);

// A fresh context and queue on one model of device. A test may replace functions in `api`.
class Rig {
 public:
  explicit Rig(std::string_view model);

  test::Memory Allocate(uint32_t kind, uint64_t size) const;
  // Returns the batch's value.
  uint64_t Submit(const std::vector<const sw_command*>& commands);
  void Finish() { queue.Wait(submitted_, SW_WAIT_FOREVER); }

  // Uploads `value` to element `index`, steps it twice and downloads it, all in one batch.
  uint32_t StepTwice(Executable& step, const test::Memory& memory, uint32_t value,
                     uint64_t index = 0);
  // The same for the first element of a bulk upload and download, with a batch for each command.
  uint32_t StepTwiceAcrossEngines(Executable& step, uint32_t value);

  Api api;
  Device device;
  Queue queue;

 private:
  uint64_t submitted_ = 0;
};

}  // namespace sw::level_zero
