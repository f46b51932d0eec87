// The text of a PTX kernel's body, and the registers that hold the IR's values.
//
// Instruction 7 has the register %p7 for a bool, %d7 for 64 bits and %r7 for anything narrower. An
// integer of 8 or 16 bits is kept extended to 32, as its sign requires. A vector or a fragment is
// the words %w7_0, %w7_1 and so on. The scratch registers %test, %half, %word and %address last
// only from one line to the next few.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "core/compiler/ir/ir.h"

namespace sw::ptx {

// How instructions name a type in memory, as in "s8", and in its register, as in "s32".
std::string MemoryType(DType type);
std::string RegisterType(DType type);
// As in "b32", for instructions that only move bits. It is "pred" for bool.
const char* BitsType(DType type);

class Assembly {
 public:
  explicit Assembly(const ir::Kernel& kernel) : kernel_(kernel) {}

  const ir::Kernel& kernel() const { return kernel_; }
  const ir::Instruction& at(ir::Id id) const { return kernel_.instructions[id]; }

  // The number of words of a vector or a fragment, and 0 for a scalar.
  int WordCount(ir::Id id) const;
  static std::string Word(ir::Id id, uint64_t word);
  // The words of a vector or a fragment come as a list in braces.
  std::string Register(ir::Id id) const;

  // The parts of the opcode are joined by dots, as in Emit({"add", "s32"}, {"%r2", "%r0", "%r1"}).
  // Empty parts and operands are left out. The instruction runs only if `guard` is true or absent.
  void Emit(std::initializer_list<std::string_view> opcode,
            std::initializer_list<std::string_view> operands, ir::Id guard = ir::kNoId);
  void Line(std::string_view text);

  void Move(ir::Id target, ir::Id source);
  void SetConstant(ir::Id target, uint64_t bits);

  // The declarations of the registers, and then all lines.
  std::string Finish() const;

 private:
  const ir::Kernel& kernel_;
  std::string lines_;
};

}  // namespace sw::ptx
