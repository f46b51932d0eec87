#include "core/compiler/targets/ptx/fragments.h"

#include "core/base/error.h"
#include "core/compiler/targets/ptx/memory.h"

namespace sw::ptx {
namespace {

using ir::Op;

constexpr const char* kShape = "m16n16k16";

std::string_view LayoutOf(const Assembly& out, ir::Id id) {
  while (out.at(id).op == Op::kGet || out.at(id).op == Op::kVariable) id = out.at(id).operands[0];
  return ir::FragmentPlace::Decode(out.at(id).imm).is_column_major ? "col" : "row";
}

const char* ElementType(const Assembly& out, DType fragment) {
  if (fragment == ir::kSumFragment) return "f32";
  return out.kernel().fragments.dtype == DType::kFloat16 ? "f16" : "bf16";
}

void EmitLoadOrStore(Assembly& out, ir::Id id) {
  const auto& [op, result, operands, imm] = out.at(id);
  const ir::Id fragment = op == Op::kFragmentLoad ? id : operands[1];
  const DType type = out.at(fragment).type;
  const auto place = ir::FragmentPlace::Decode(imm);
  const uint32_t pitch_bytes = place.pitch * ItemSize(out.kernel().local_arrays[place.array].type);
  const std::string stride = absl::StrCat(pitch_bytes / (type == ir::kSumFragment ? 4 : 2));
  const std::string address = LocalAddress(out, place.array, operands[0]);
  const std::string rest = absl::StrCat("sync.aligned.", LayoutOf(out, id), ".", kShape, ".shared.",
                                        ElementType(out, type));
  if (op == Op::kFragmentStore) {
    return out.Emit({"wmma.store.d", rest}, {address, out.Register(fragment), stride});
  }
  const char* factor = type == ir::kLeftFragment ? "a" : "b";
  out.Emit({"wmma.load", type == ir::kSumFragment ? "c" : factor, rest},
           {out.Register(fragment), address, stride});
}

}  // namespace

void EmitFragmentOp(Assembly& out, ir::Id id) {
  const auto [a, b, c] = out.at(id).operands;
  if (out.at(id).op == Op::kMul) {
    for (int word = 0; word < out.WordCount(id); ++word) {
      out.Emit({"mul.rn.f32"},
               {Assembly::Word(id, word), Assembly::Word(a, word), Assembly::Word(b, word)});
    }
  } else if (out.at(id).op == Op::kFragmentMulAdd) {
    const bool is_float16 = out.kernel().fragments.dtype == DType::kFloat16;
    out.Emit({"wmma.mma.sync.aligned", LayoutOf(out, a), LayoutOf(out, b), kShape,
              is_float16 ? "f32.f32" : "f32.bf16.bf16.f32"},
             {out.Register(id), out.Register(a), out.Register(b), out.Register(c)});
  } else {
    EmitLoadOrStore(out, id);
  }
}

void CheckLayoutIsKept(const Assembly& out, ir::Id id) {
  const auto [variable, value, unused] = out.at(id).operands;
  const DType type = out.at(value).type;
  if (!ir::IsFragment(type) || type == ir::kSumFragment) return;
  if (LayoutOf(out, variable) != LayoutOf(out, value)) {
    Fail(SW_INTERNAL, "a variable holds fragments of both layouts");
  }
}

}  // namespace sw::ptx
