// A program is what a traced function does, as data: ops by name, with their attributes, over
// numbered values. It knows dtypes and shapes but no strides, and becomes a graph for each set of
// layouts that it is called with.
//
//   %0: float32(4, 8) = argument 0
//   %1: float32(3, 8) = view.slice(%0, (0, 1, 4, 1))
//   %2: float32(3, 8) = exp(%1)
//   copy(%2) -> %1
//   return %2
//
// Each value is defined once, as in SSA form, but the memory that it names may be written any
// number of times, through it or through another value with the same base.
#pragma once

#include <functional>
#include <string>

#include "core/memory/view.h"
#include "core/program/attributes.h"

namespace sw::program {

using ValueId = int;
using ValueIds = absl::InlinedVector<ValueId, 3>;

struct Value {
  DType dtype;
  Dims shape;
  bool is_number;  // rather than an array
  // The earliest value whose memory this one may share; itself if there is none.
  ValueId base;
};

struct Parameter {
  enum class Kind : uint8_t { kArray, kCaptured, kFloat, kComplex };

  Kind kind;
  // Among the array arguments, the captured arrays or the float arguments. A complex number takes
  // two floats.
  int index;
  ValueId value;
};

// An array that the program holds by reference.
struct Capture {
  Ref<View> view;
  // If set, makes the array anew for each call, with the same layout.
  std::function<Ref<View>()> remake;
};

struct Instruction {
  // The operands whose memory it may write.
  ValueIds Written() const;

  const Op* op;
  Attributes attributes;
  ValueIds operands;
  ValueIds results;
  // Whether it checks values or strides, as indexing does. It then stays even if it is unused.
  bool may_fail = false;
  Ref<Object> owner;  // of the op, if that is a user's kernel
};

struct Program {
  bool Writes() const;
  // An estimate, without the captured arrays.
  uint64_t Bytes() const;

  std::vector<Value> values;
  std::vector<Parameter> parameters;
  std::vector<Capture> captured;
  int array_arguments = 0;
  std::vector<Instruction> instructions;
  std::vector<ValueId> outputs;
};

// Adds one instruction to a graph, and returns its results. `values` has what each value is there.
Operands AddToGraph(const Instruction& instruction, Graph& graph, std::span<const Operand> values);
// Adds all, and returns what each value is in the graph. `externals` begins with the tensors of the
// array arguments, and then those of the captured arrays.
std::vector<Operand> AddToGraph(const Program& program, Graph& graph,
                                std::span<const Tensor> externals);

// Fails with SW_INTERNAL unless each value is defined once, before it is used, and each instruction
// has the operands that its attributes name.
void Verify(const Program& program);

// Eliminates common subexpressions and dead code.
//
//   %2 = matmul(%0, %1)            %2 = matmul(%0, %1)
//   %3 = matmul(%0, %1)     ->     %5 = add(%2, %2)
//   %4 = exp(%3)                   return %5
//   %5 = add(%2, %3)
//   return %5
void Simplify(Program& program);

std::string ToText(const Program& program);
// As in "sum(%3, axis=(1,))". Different instructions have different texts.
std::string CallText(const Instruction& instruction);

}  // namespace sw::program
