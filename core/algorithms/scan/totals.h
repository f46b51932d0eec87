// How GPU kernels hold the total of some consecutive elements of a scan.
//
// It is usually one number of the AccumulatorType. But the product of a tile of floats can overflow
// where no running product does, as in 0, 1, 2, 3 and so on, and 0 times that infinity would be a
// NaN. So such a total is a real or complex fraction, followed by a binary exponent.
#pragma once

#include "absl/container/inlined_vector.h"
#include "core/compiler/ir/builder.h"

namespace sw {

class ScanTotals {
 public:
  // Its parts, which are consecutive in an array of totals.
  using Total = absl::InlinedVector<ir::Value, 3>;

  ScanTotals(ir::Op combine, DType dtype) : combine_(combine), dtype_(dtype) {}

  DType part_type() const;
  int part_count() const;
  // These convert an element of the dtype, as a kernel holds it, to a total and back.
  Total Of(ir::Value element) const;
  ir::Value ToElement(const Total& total) const;
  Total Combine(const Total& earlier, const Total& later) const;

 private:
  bool is_scaled() const { return combine_ == ir::Op::kMul && IsInexact(dtype_); }

  ir::Op combine_;
  DType dtype_;
};

}  // namespace sw
