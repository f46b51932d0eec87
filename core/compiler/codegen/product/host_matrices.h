// The factors and results of the CPU's GEMM loops, a block at a time. Plain arrays are used where
// they lie. For anything else a kernel in the IR computes the block in the thread's scratch memory,
// or takes it from there, so that it never leaves the caches.
#pragma once

#include "core/compiler/codegen/dispatch.h"
#include "core/compiler/codegen/product/loops.h"
#include "core/compiler/fusion/product.h"
#include "core/device/command.h"

namespace sw::matmul {

// Adds a binding to a routine, unless it has that storage already. Returns its number.
int BindInRoutine(Dispatch& routine, int storage, uint32_t access);

// A block of one matrix in a stack.
struct Part {
  int64_t matrix;
  std::array<Span, 2> spans;
};

// Where a block may lie. Without gaps, its elements are neighbours along the second side.
enum class Placement : uint8_t { kAnyStrides, kNoGaps, kScratchWithoutGaps };

class HostMatrices {
 public:
  // Adds what it needs to the routine's bindings and constants. The elements are seen as `dtype`.
  HostMatrices(MatrixNest matrices, DType dtype, Placement placement,
               std::span<const Storage> storages, const DeviceTraits& device, Dispatch& routine);
  void Load(Device& device);

  bool is_plain() const { return !kernel_; }
  // The scratch memory for a block of up to these sides.
  int64_t ScratchBytes(int64_t first, int64_t second) const;
  // The cost of an element, as in Dispatch.
  double cost() const { return cost_; }

  // Where a block lies, or is to be put.
  Lines Place(const sw_host_dispatch& routine, const Part& part, void* scratch) const;
  // Computes a factor's block in its place, or runs the epilogue on a block of sums.
  void Transfer(const sw_host_dispatch& routine, const Part& part, const Lines& place) const;

  Lines Read(const sw_host_dispatch& routine, const Part& part, void* scratch) const {
    const Lines place = Place(routine, part, scratch);
    Transfer(routine, part, place);
    return place;
  }

 private:
  void Attach(const Dispatch& kernel, Dispatch& routine);
  int64_t Pitch(int64_t count) const;

  int64_t item_size_;
  Dims extents_;
  size_t batch_rank_;
  size_t second_axis_;  // the first of the second side
  double cost_ = 0;
  Access plain_;  // whose storage is the number of a binding

  size_t lane_side_ = 1;
  Ref<SharedKernel> kernel_;
  Ref<Executable> executable_;
  DType index_type_ = DType::kNone;
  std::vector<int> bindings_;  // of the routine, for all of the kernel's but the first
  size_t first_constant_ = 0;
  size_t constant_count_ = 0;
};

// Memory that starts at a line of the cache.
class Scratch {
 public:
  explicit Scratch(int64_t bytes);
  void* get() const { return memory_.get(); }

 private:
  struct Free {
    void operator()(void* memory) const;
  };
  std::unique_ptr<void, Free> memory_;
};

}  // namespace sw::matmul
