// Runs kernels on the host target, on memory that catches stray accesses.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/compiler/ir/builder.h"
#include "core/compiler/targets/host/program.h"
#include "core/compiler/targets/machine/machine_code.h"

namespace sw::test {

// Elements that end at a page which cannot be touched, and begin after guard bytes.
class Array {
 public:
  Array(DType type, size_t size);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  // Fails the test if a guard byte has changed.
  ~Array();

  // The bits of an element, zero-extended.
  uint64_t Get(size_t index) const;
  void Set(size_t index, uint64_t bits);
  std::vector<uint64_t> Elements() const;
  void* data() const { return data_; }

 private:
  size_t width_;
  size_t size_;
  size_t room_;
  uint8_t* block_;
  uint8_t* data_;
};

// A kernel in the tier that ForEachTier has chosen, and otherwise in the interpreter.
class HostKernel {
 public:
  explicit HostKernel(const ir::Kernel& kernel);
  sw_code Run(const sw_host_dispatch& dispatch, uint64_t first, uint64_t count) const;

 private:
  host::Program program_;
  std::unique_ptr<machine::MachineCode> code_;
};

// Each parameter takes 8 bytes of the constants.
void RunOnHost(const ir::Kernel& kernel, uint32_t groups, const std::vector<void*>& bindings,
               const std::vector<int64_t>& params = {});

// Calls `test` for the interpreter and for machine code, with each instruction set that this CPU
// has and that they are built for.
void ForEachTier(const std::function<void()>& test, bool compiles = true);

void FillWithSmallNumbers(Array& array, DType type, size_t size, size_t seed);

// In each tier. Binding k is array number `arrays[k]`, so that bindings can share
// memory.
void ExpectSameAsReference(const ir::Kernel& kernel, uint32_t groups, DType type, size_t size,
                           const std::vector<int>& arrays, const std::vector<int64_t>& params,
                           bool compiles = true);

// The work-item's number within the dispatch.
ir::Value GlobalId(ir::Builder& builder, uint32_t workgroup_size, DType type = DType::kInt32);

}  // namespace sw::test
