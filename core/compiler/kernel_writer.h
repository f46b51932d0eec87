// Writes the IR for the body of a loop nest, and gathers what a dispatch of it must be given.
//
// Sizes, offsets and strides go into the dispatch's constants, so the IR depends only on the class
// of the layouts: which strides are 0 or 1, and which accesses have the same strides.
#pragma once

#include <map>
#include <span>

#include "core/compiler/schedule.h"

namespace sw {

// A run-time float that a dispatch needs among its constants.
struct FloatConstant {
  RuntimeFloat source;
  DType dtype;
  uint32_t offset;
};

struct WrittenKernel {
  ir::Kernel ir;
  std::vector<int> storages;  // by binding
  // Begins with the number of the dispatch's first workgroup, which the dispatcher fills in.
  std::vector<uint64_t> constants;
  std::vector<FloatConstant> floats;
};

// Sets a 32- or 64-bit field of a dispatch's constants.
void SetConstant(std::span<uint64_t> constants, uint32_t offset, DType type, uint64_t bits);

class KernelWriter {
 public:
  // An element of the nest: its index along each axis, and whether it exists, unless it always
  // does.
  struct Point {
    absl::InlinedVector<ir::Value, 6> indices;
    ir::Value exists;
  };

  KernelWriter(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages);

  ir::Builder& builder() { return builder_; }
  ir::Value Index(int64_t constant) { return builder_.Constant(schedule_.index_type, constant); }
  // A new field of the constants.
  ir::Value Size(int64_t value) { return Param(schedule_.index_type, value); }
  ir::Value Param(DType type, uint64_t bits);
  ir::Value GroupNumber();

  // The value of every term at each point.
  std::vector<std::vector<ir::Value>> Evaluate(std::span<const Point> points);
  // The value is held as the access's dtype is.
  void Store(const Access& access, const Point& point, ir::Value value);

  WrittenKernel Finish() &&;

 private:
  ir::Value Compute(const Term& term, const Point& point, const std::vector<ir::Value>& earlier);
  ir::Value Address(const Access& access, const Point& point);
  const std::vector<ir::Value>& Strides(const Dims& strides);
  int Binding(int storage);
  ir::Value Load(const Access& access, const Point& point);
  ir::Value ScalarValue(const Term& term);

  const LoopNest& nest_;
  const Schedule& schedule_;
  std::span<const Storage> storages_;
  ir::Builder builder_;
  WrittenKernel written_;
  uint32_t constant_bytes_ = 0;
  ir::Value first_group_;

  std::map<int, int> bindings_;
  std::map<Dims, std::vector<ir::Value>> strides_;
  std::map<const Access*, ir::Value> offsets_;
  std::map<const Term*, ir::Value> scalars_;
};

}  // namespace sw
