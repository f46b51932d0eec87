// A program is what a traced function does, as data: ops by name, with their attributes, over
// numbered values. It knows dtypes and shapes but no strides, and becomes a graph for each set of
// sizes and layouts that it is called with (graph_builder.h).
//
//   %0: size = size 0
//   %1: float32(?, 8) = argument 0
//   %2: size = subtract(%0, 1)
//   %3: float32(?, ?) = view.slice(%1, 0, 0, %2, 1)
//   %4: float32(?, ?) = exp(%3)
//   copy(%4) -> %3
//   return %4
//
// Each value is defined once, as in SSA form, but the memory that it names may be written any
// number of times, through it or through another value with the same base. A size is an integer
// that is known once the graph is made, and may stand for any integer among the attributes.
#pragma once

#include <functional>
#include <string>

#include "core/memory/view.h"
#include "core/program/attributes.h"

namespace sw::program {

using ValueId = int;
using ValueIds = absl::InlinedVector<ValueId, 3>;

struct Value {
  bool is_size() const { return is_number && !IsInexact(dtype); }

  DType dtype;
  Dims shape;      // with SW_UNKNOWN_EXTENT where it may depend on a size
  bool is_number;  // rather than an array
  // The earliest value whose memory this one may share; itself if there is none.
  ValueId base;
};

struct Parameter {
  enum class Kind : uint8_t { kArray, kCaptured, kFloat, kComplex, kSize };

  Kind kind;
  // Among the array arguments, the captured arrays, the float arguments or the named sizes. A
  // complex number takes two floats.
  int index;
  ValueId value;
};

// An array that the program holds by reference.
struct Capture {
  Ref<View> view;
  // If set, makes the array anew for each call, with the same layout.
  std::function<Ref<View>()> remake;
};

struct Instruction;

// A loop's body or test, or a branch. It may use any value that is defined before it, but its own
// values are visible only within it.
struct Region {
  ValueIds parameters;
  std::vector<Instruction> instructions;
  ValueIds results;
};

struct Instruction {
  // The values whose memory it may write, also within its regions.
  ValueIds Written() const;

  const Op* op;
  Attributes attributes;
  ValueIds operands;
  ValueIds results;
  std::vector<Region> regions;
  // Whether it checks values or strides, as indexing does. It then stays even if it is unused.
  bool may_fail = false;
  Ref<Object> owner;  // of the op, if that is a user's kernel
};

// Visits the instructions in order, each before those of its regions.
void ForEachInstruction(std::span<const Instruction> instructions,
                        const std::function<void(const Instruction&)>& visit);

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
  // Whether it may run at other sizes, and on another device, than it was traced for.
  bool is_exported = false;
};

// Fails with SW_INTERNAL unless each value is defined once, before it is used and not in a region
// that has ended, and each instruction has the operands that its attributes name.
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
// As in "sum(%3, axis=(1,))". Different instructions without regions have different texts.
std::string CallText(const Instruction& instruction);
// As in "(?, 8)".
std::string ShapeText(DimSpan shape);

}  // namespace sw::program
