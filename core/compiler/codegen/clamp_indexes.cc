#include "core/compiler/codegen/clamp_indexes.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace sw {
namespace {

using ir::Op;
using ir::Value;

class Clamper {
 public:
  Clamper(Dispatch& dispatch, std::vector<IndexBound>& bounds)
      : dispatch_(dispatch), bounds_(bounds) {}

  Value Replace(const ir::Instruction& old, const std::array<Value, 3>& in) {
    const Value last = LastIndex(old, in);
    if (!last.exists()) return {};
    const Value index = Bitcast(Min(Bitcast(in[0], last.type()), last), in[0].type());
    return index.builder().Emit(old.op, old.type, index, in[1], in[2], old.imm);
  }

 private:
  // Nothing for an instruction that touches no memory.
  Value LastIndex(const ir::Instruction& old, const std::array<Value, 3>& in) {
    switch (old.op) {
      case Op::kLoad: return LastOfBinding(old.imm, old.type, in[0]);
      case Op::kStore: return LastOfBinding(old.imm, in[1].type(), in[0]);
      case Op::kLocalLoad:
      case Op::kLocalStore: return LastOfLocalArray(old.imm, in[0]);
      case Op::kAtomic: break;
      default: return {};
    }
    const ir::Atomic atomic = ir::Atomic::Decode(old.imm);
    return atomic.is_local ? LastOfLocalArray(atomic.array, in[0])
                           : LastOfBinding(atomic.array, old.type, in[0]);
  }

  Value LastOfLocalArray(size_t array, Value index) const {
    const uint32_t last = dispatch_.ir.local_arrays[array].length - 1;
    return index.builder().Constant(UnsignedOfBits(Bits(index.type())), last);
  }

  Value LastOfBinding(size_t binding, DType element, Value index) {
    const DType type = UnsignedOfBits(Bits(index.type()));
    Value& last = lasts_[{binding, ItemSize(element), type}];
    if (last.exists()) return last;
    const auto offset = static_cast<uint32_t>(dispatch_.constants.size() * sizeof(uint64_t));
    dispatch_.constants.emplace_back();
    bounds_.push_back({binding, ItemSize(element), index.type(), offset});
    return last = index.builder().Param(type, offset);
  }

  Dispatch& dispatch_;
  std::vector<IndexBound>& bounds_;
  std::map<std::tuple<size_t, int, DType>, Value> lasts_;  // by binding, item size and index type
};

}  // namespace

std::vector<IndexBound> ClampIndexes(Dispatch& dispatch) {
  std::vector<IndexBound> bounds;
  Clamper clamper(dispatch, bounds);
  dispatch.ir = ir::Rewrite(
      dispatch.ir, [&](ir::Builder&, const ir::Instruction& old, const std::array<Value, 3>& in) {
        return clamper.Replace(old, in);
      });
  dispatch.ir.constant_bytes = static_cast<uint32_t>(dispatch.constants.size() * sizeof(uint64_t));
  return bounds;
}

void SetIndexBounds(Dispatch& dispatch, std::span<const IndexBound> bounds,
                    std::span<const Storage> storages) {
  for (const auto& [binding, item_size, index_type, offset] : bounds) {
    const uint64_t count = storages[dispatch.bindings[binding].storage].bytes / item_size;
    SetConstant(dispatch.constants, offset, index_type,
                std::clamp<uint64_t>(count, 1, MaxOf(index_type)) - 1);
  }
}

}  // namespace sw
