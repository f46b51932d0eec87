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
  Clamper(Dispatch& dispatch, std::span<const Storage> storages)
      : dispatch_(dispatch), storages_(storages) {}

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
    const uint64_t count = storages_[dispatch_.bindings[binding].storage].bytes / ItemSize(element);
    const auto offset = static_cast<uint32_t>(dispatch_.constants.size() * sizeof(uint64_t));
    dispatch_.constants.emplace_back();
    SetConstant(dispatch_.constants, offset, type,
                std::clamp<uint64_t>(count, 1, MaxOf(index.type())) - 1);
    return last = index.builder().Param(type, offset);
  }

  Dispatch& dispatch_;
  std::span<const Storage> storages_;
  std::map<std::tuple<size_t, int, DType>, Value> lasts_;  // by binding, item size and index type
};

}  // namespace

void ClampIndexes(Dispatch& dispatch, std::span<const Storage> storages) {
  Clamper clamper(dispatch, storages);
  dispatch.ir = ir::Rewrite(
      dispatch.ir, [&](ir::Builder&, const ir::Instruction& old, const std::array<Value, 3>& in) {
        return clamper.Replace(old, in);
      });
  dispatch.ir.constant_bytes = static_cast<uint32_t>(dispatch.constants.size() * sizeof(uint64_t));
}

}  // namespace sw
