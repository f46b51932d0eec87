#include "core/algorithms/fft/complex_vectors.h"

#include "core/compiler/ir/vectors.h"

namespace sw::fft {
namespace {

// Whether an instruction and the next are the builder's accesses to the parts of one element: to
// 2 * i, and to that plus 1.
bool BeginsElement(std::span<const ir::Instruction> all, size_t id) {
  if (id + 1 >= all.size() || all[id + 1].op != all[id].op || all[id + 1].imm != all[id].imm) {
    return false;
  }
  const ir::Id even = all[id].operands[0];
  const ir::Instruction& odd = all[all[id + 1].operands[0]];
  const size_t condition = all[id].op == ir::Op::kLoad ? 1 : 2;
  return all[even].op == ir::Op::kMul && odd.op == ir::Op::kAdd && odd.operands[0] == even &&
         all[id].operands[condition] == all[id + 1].operands[condition];
}

}  // namespace

ir::Kernel WithComplexVectors(const ir::Kernel& kernel, const std::vector<bool>& suits) {
  ir::Value element;
  ir::Value real;  // between the two accesses
  ir::Value imaginary;
  return Rewrite(kernel,
                 [&](ir::Builder& b, const ir::Instruction& old,
                     const std::array<ir::Value, 3>& in) -> ir::Value {
                   const bool loads = old.op == ir::Op::kLoad;
                   const auto binding = static_cast<int>(old.imm);
                   if (real.exists()) {
                     if (!loads)
                       b.Store(binding, element, ir::Pack(std::array{real, in[1]})[0], in[2]);
                     real = {};
                     return loads ? imaginary : in[1];
                   }
                   if ((!loads && old.op != ir::Op::kStore) || !suits[binding] ||
                       !BeginsElement(kernel.instructions, &old - kernel.instructions.data())) {
                     return {};
                   }
                   element = {&b, b.instruction(in[0]).operands[0], in[0].type()};
                   if (!loads) return real = in[1];
                   const std::vector<ir::Value> parts = ir::Unpack(
                       std::array{b.Load(ir::kWords2, binding, element, in[1])}, DType::kFloat32);
                   imaginary = parts[1];
                   return real = parts[0];
                 });
}

}  // namespace sw::fft
