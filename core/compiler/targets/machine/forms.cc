#include "core/compiler/targets/machine/forms.h"

#include <algorithm>
#include <utility>

namespace sw::machine {
namespace {

using ir::Op;
using Kind = Form::Kind;

int64_t WrappingProduct(int64_t x, int64_t y) {
  return static_cast<int64_t>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
}

Linear Difference(Assembly& a, const Linear& x, const Linear& y) {
  return Sum(a, x, Product(a, y, {.constant = -1}));
}

bool IsAffine(const Form& form) {
  return IsIndexType(form.type) && (form.kind == Kind::kAffine || form.is_uniform());
}

Form AffineProduct(Assembly& a, const Form& x, const Form& y) {
  if (!y.is_uniform()) return x.is_uniform() ? AffineProduct(a, y, x) : Form();
  const Linear factor = BaseOf(a, y);
  return Form::Affine(x.type, Product(a, BaseOf(a, x), factor), Product(a, x.stride, factor));
}

Form IsBelow(Assembly& a, const Form& x, const Form& y) {
  if (x.is_uniform()) {
    return a.Compare("icmp slt", ToSsa(a, BaseOf(a, x)), ToSsa(a, BaseOf(a, y)));
  }
  if (x.stride.known() != 1) return {};
  const Linear limit = BaseOf(a, y);
  if (x.type == DType::kInt32 || (x.base.known() == 0 && limit.known().value_or(-1) >= 0)) {
    return Form::Prefix(Difference(a, limit, x.base));
  }
  // Neither this difference nor those that Narrow takes of it may overflow.
  const Ssa count = a.Intrinsic("ssub.sat", {ToSsa(a, limit), ToSsa(a, x.base)});
  return Form::Prefix({a.Intrinsic("smax", {count, Int64(0)})});
}

Form BothHold(Assembly& a, const Form& x, const Form& y) {
  if (x.kind != Kind::kPrefix) return y.kind == Kind::kPrefix ? BothHold(a, y, x) : Form();
  if (y.kind == Kind::kPrefix) return Form::Prefix(Least(a, x.base, y.base));
  if (!y.is_uniform()) return {};
  return Form::Prefix({a.Select(y.plain, ToSsa(a, x.base), Int64(0))});
}

}  // namespace

Linear Sum(Assembly& a, const Linear& x, const Linear& y) {
  const auto constant =
      static_cast<int64_t>(static_cast<uint64_t>(x.constant) + static_cast<uint64_t>(y.constant));
  if (x.known() || y.known()) return {x.known() ? y.variable : x.variable, constant};
  return {a.Binary("add", x.variable, y.variable), constant};
}

Linear Product(Assembly& a, const Linear& x, const Linear& y) {
  if (!y.known())
    return x.known() ? Product(a, y, x) : Linear{a.Binary("mul", ToSsa(a, x), ToSsa(a, y))};
  const int64_t constant = WrappingProduct(x.constant, y.constant);
  if (x.known() || y.constant == 0) return {.constant = constant};
  return {y.constant == 1 ? x.variable : a.Binary("mul", x.variable, Int64(y.constant)), constant};
}

Linear Least(Assembly& a, const Linear& x, const Linear& y) {
  if (x.known() && y.known()) return {.constant = std::min(x.constant, y.constant)};
  return {a.Intrinsic("smin", {ToSsa(a, x), ToSsa(a, y)})};
}

Ssa ToSsa(Assembly& a, const Linear& x) {
  if (x.known()) return Int64(x.constant);
  return x.constant == 0 ? x.variable : a.Binary("add", x.variable, Int64(x.constant));
}

Form Form::Affine(DType type, Linear base, Linear stride) {
  Form form;
  form.kind = Kind::kAffine;
  form.type = type;
  form.base = std::move(base);
  form.stride = std::move(stride);
  return form;
}

Form Form::Prefix(Linear count) {
  Form form = Affine(DType::kBool, std::move(count));
  form.kind = Kind::kPrefix;
  return form;
}

Linear BaseOf(Assembly& a, const Form& form) {
  if (form.kind == Kind::kAffine) return form.base;
  const Ssa wide = a.Resize(form.plain, DType::kInt64);
  return wide.bits ? Linear{.constant = static_cast<int64_t>(*wide.bits)} : Linear{wide};
}

Form ComputeSymbolically(Assembly& a, const ir::Instruction& instruction, const Operands& in) {
  const auto& [x, y, unused] = in;
  const Op op = instruction.op;
  if (op == Op::kAnd) return BothHold(a, x, y);
  if (op == Op::kConvert && x.kind == Kind::kAffine && instruction.type == DType::kInt64) {
    return Form::Affine(instruction.type, x.base, x.stride);
  }
  if (!IsAffine(x) || !IsAffine(y)) return {};
  if (op == Op::kLess && y.is_uniform()) return IsBelow(a, x, y);
  if (instruction.imm != ir::kNoWrap) return {};
  if (op == Op::kMul) return AffineProduct(a, x, y);
  if (op != Op::kAdd) return {};
  const Linear first = BaseOf(a, x);
  const Linear base = Sum(a, first, BaseOf(a, y));
  return Form::Affine(x.type, base, Sum(a, x.stride, y.stride));
}

Form Narrow(Assembly& a, const Form& form, const Linear& first, int lanes) {
  if (form.kind == Kind::kAffine) {
    return Form::Affine(form.type, Sum(a, form.base, Product(a, first, form.stride)),
                        lanes == 1 ? Linear() : form.stride);
  }
  if (form.kind != Kind::kPrefix) return form;
  if (lanes > 1) return Form::Prefix(Difference(a, form.base, first));
  return a.Compare("icmp slt", ToSsa(a, first), ToSsa(a, form.base));
}

Ssa ToPlain(Assembly& a, const InstructionSet& set, const Form& form, int lanes) {
  if (form.kind == Kind::kPrefix) return FirstLanes(a, set, ToSsa(a, form.base), lanes);
  if (form.kind != Kind::kAffine) return form.plain;
  Ssa base = a.Resize(ToSsa(a, form.base), form.type);
  if (form.is_uniform()) return base;
  Ssa steps = Iota({form.type, lanes});
  if (form.stride.known() != 1) {
    steps = a.Binary("mul", steps, a.Splat(a.Resize(ToSsa(a, form.stride), form.type), lanes));
  }
  return a.Binary("add", a.Splat(base, lanes), steps);
}

Ssa FirstLanes(Assembly& a, const InstructionSet& set, const Ssa& count, int lanes) {
  const Ssa kept = a.Intrinsic("smin", {a.Intrinsic("smax", {count, Int64(0)}), Int64(lanes)});
  if (!set.is_avx512 || lanes == 1) {
    return a.Compare("icmp slt", Iota({DType::kInt32, lanes}),
                     a.Splat(a.Resize(kept, DType::kInt32), lanes));
  }
  Ssa bits = a.Intrinsic("x86.bmi.bzhi.64", {Int64(-1), kept});
  if (lanes < 64) bits = a.Pure(bits.type, "trunc ", bits, " to i", lanes);
  const Type mask{DType::kBool, lanes};
  return a.Pure(mask, "bitcast i", lanes, " ", bits.name, " to ", mask.text());
}

}  // namespace sw::machine
