// Writes the IR for the body of a loop nest.
//
// Sizes, offsets and strides go into the dispatch's constants, so the IR depends only on the class
// of the layouts: which strides are 0 or 1, and which accesses have the same strides.
#pragma once

#include <map>
#include <span>

#include "core/compiler/dispatch_writer.h"
#include "core/compiler/schedule.h"

namespace sw {

class KernelWriter : public DispatchWriter {
 public:
  // An element of the nest: its index along each axis, and whether it exists, unless it always
  // does.
  struct Point {
    absl::InlinedVector<ir::Value, 6> indices;
    ir::Value exists;
  };

  KernelWriter(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages);

  // The value of every term at each point.
  std::vector<std::vector<ir::Value>> Evaluate(std::span<const Point> points);
  // The value is held as the access's dtype is.
  void StoreAt(const Access& access, const Point& point, ir::Value value);
  void StoreTerm(const sw::Store& store, const Point& point, const std::vector<ir::Value>& terms);

 private:
  ir::Value Compute(const Term& term, const Point& point, const std::vector<ir::Value>& earlier);
  // `further` is an optional number of elements.
  ir::Value Address(const Access& access, const Point& point, ir::Value further = {});
  const std::vector<ir::Value>& Strides(const Dims& strides);
  ir::Value ScalarValue(const Term& term);

  const LoopNest& nest_;
  const Schedule& schedule_;
  std::map<Dims, std::vector<ir::Value>> strides_;
  std::map<const Access*, ir::Value> offsets_;
  std::map<const Term*, ir::Value> scalars_;
};

}  // namespace sw
