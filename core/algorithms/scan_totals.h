// How GPU kernels hold the total of some consecutive elements of a scan.
//
// It is mostly a number of the AccumulatorType. But the product of a stretch of floats can overflow
// where no running product does, as in 0, 1, 2, 3 and so on, and 0 times that would be a NaN. So
// such a total is a fraction and an exponent of two, kept as the parts of a complex value.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw {

class ScanTotals {
 public:
  ScanTotals(ir::Op combine, DType dtype) : combine_(combine), dtype_(dtype) {}

  DType type() const;
  // From an element of the dtype, as it is held, and back.
  ir::Value Of(ir::Value element) const;
  ir::Value ToElement(ir::Value total) const;
  ir::Value Combine(ir::Value earlier, ir::Value later) const;

 private:
  bool is_scaled() const { return combine_ == ir::Op::kMul && IsFloat(dtype_); }

  ir::Op combine_;
  DType dtype_;
};

}  // namespace sw
