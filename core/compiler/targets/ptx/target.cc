// PTX, with the calling convention of SW_FORMAT_PTX. It leaves allocating registers and scheduling
// to the driver's assembler, so each instruction of the IR becomes a line or a few:
//
//   if %2                                 @!%p2 bra skip3;
//     %4: float32 = load binding0 %1      mad.wide.s32 %address, %r1, 4, %binding0;
//                                         ld.global.f32 %r4, [%address+0];
//     %5: float32 = add %4 %4             add.rn.f32 %r5, %r4, %r4;
//   end_if                              skip3:

#include "core/compiler/targets/target.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compiler/targets/gpu.h"
#include "core/compiler/targets/ptx/arithmetic.h"
#include "core/compiler/targets/ptx/fragments.h"
#include "core/compiler/targets/ptx/memory.h"

namespace sw {
namespace ptx {
namespace {

using absl::StrCat;
using ir::Op;

constexpr uint32_t kParameterBytes = 8;

class KernelWriter {
 public:
  KernelWriter(const ir::Kernel& kernel, const TargetFeatures& features)
      : kernel_(kernel), features_(features), out_(kernel) {}

  std::string Write() && {
    DeclareMemory(out_);
    for (ir::Id id = 0; id < std::ssize(kernel_.instructions); ++id) Instruction(id);
    return StrCat(Head(), "{\n", out_.Finish(), "  ret;\n}\n");
  }

 private:
  // No instruction here is newer than sm_80, and the driver compiles for the GPU that it has.
  std::string Head() const {
    const int target = std::clamp(features_.compute_capability / 10 * 10, 50, 80);
    std::string text = StrCat(".version 7.0\n.target sm_", target,
                              "\n.address_size 64\n.visible .entry ", kEntryPoint, "(");
    const size_t count = kernel_.bindings.size() + (kernel_.constant_bytes / kParameterBytes);
    for (size_t i = 0; i < count; ++i) {
      absl::StrAppend(&text, i == 0 ? "" : ",", "\n  .param .u64 argument", i);
    }
    const auto [x, y, z] = kernel_.workgroup_size;
    return StrCat(text, ")\n.reqntid ", x, ", ", y, ", ", z, "\n");
  }

  void Instruction(ir::Id id) {
    const auto& [op, type, operands, imm] = out_.at(id);
    const auto [a, b, c] = operands;
    switch (op) {
      case Op::kConstant: return out_.SetConstant(id, imm);
      case Op::kParam: return Parameter(id);
      case Op::kGroupId: return Position(id, "%ctaid.");
      case Op::kLocalId: return Position(id, "%tid.");
      case Op::kLoad:
      case Op::kStore:
      case Op::kLocalLoad:
      case Op::kLocalStore:
      case Op::kAtomic: return EmitAccess(out_, id);
      case Op::kBarrier: return out_.Emit({"bar.sync"}, {"0"});
      case Op::kVariable:
      case Op::kGet: return out_.Move(id, a);
      case Op::kSet: CheckLayoutIsKept(out_, id); return out_.Move(a, b);
      case Op::kShuffleXor:
        return out_.Emit({"shfl.sync.bfly.b32"},
                         {out_.Register(id), out_.Register(a), StrCat(imm), "31", "0xffffffff"});
      case Op::kExtract: return out_.Emit({"mov.b32"}, {out_.Register(id), Assembly::Word(a, imm)});
      case Op::kInsert:
        out_.Move(id, a);
        return out_.Emit({"mov.b32"}, {Assembly::Word(id, imm), out_.Register(b)});
      default:
        if (op >= Op::kIf && op <= Op::kEndLoop) return ControlFlow(id);
        if (ir::IsFragment(type) || op == Op::kFragmentStore) return EmitFragmentOp(out_, id);
        return EmitArithmetic(out_, id, features_.exact_division);
    }
  }

  void Parameter(ir::Id id) {
    const uint64_t offset = out_.at(id).imm;
    out_.Emit({"ld.param", BitsType(out_.at(id).type)},
              {out_.Register(id),
               StrCat("[argument", kernel_.bindings.size() + (offset / kParameterBytes), "+",
                      offset % kParameterBytes, "]")});
  }

  void Position(ir::Id id, const char* special_register) {
    const std::string axis = std::string(special_register) + "xyz"[out_.at(id).imm];
    if (Bits(out_.at(id).type) == 32) return out_.Emit({"mov.u32"}, {out_.Register(id), axis});
    out_.Emit({"mov.u32"}, {"%word", axis});
    out_.Emit({"cvt.u64.u32"}, {out_.Register(id), "%word"});
  }

  // The block that instruction N begins is followed by the label skipN.
  void ControlFlow(ir::Id id) {
    const Op op = out_.at(id).op;
    if (op == Op::kIf || op == Op::kLoop) open_.push_back(id);
    const ir::Id block = open_.back();
    if (op == Op::kIf || op == Op::kBreakUnless) {
      return out_.Line(
          StrCat("  @!", out_.Register(out_.at(id).operands[0]), " bra skip", block, ";"));
    }
    if (op == Op::kLoop) return out_.Line(StrCat("loop", id, ":"));
    if (op == Op::kElse) out_.Emit({"bra"}, {StrCat("skip", id)});
    if (op == Op::kEndLoop) out_.Emit({"bra"}, {StrCat("loop", block)});
    out_.Line(StrCat("skip", block, ":"));
    open_.pop_back();
    if (op == Op::kElse) open_.push_back(id);
  }

  const ir::Kernel& kernel_;
  const TargetFeatures& features_;
  Assembly out_;
  std::vector<ir::Id> open_;  // the instructions that began the open blocks
};

}  // namespace
}  // namespace ptx

TargetCode CompileForPtx(const ir::Kernel& kernel, const TargetFeatures& features) {
  const ir::Kernel lowered =
      LowerForGpu(kernel, features,
                  {.exact_division = features.exact_division, .exact_float64_division = true});
  return {.bytes = ptx::KernelWriter(lowered, features).Write()};
}

}  // namespace sw
