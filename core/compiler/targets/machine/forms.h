// The forms that an IR value takes across a run of lanes. Indexes and bounds tests stay symbolic
// for as long as they can, since those forms turn a gather into a contiguous load and a masked
// branch into a shorter loop.
//
//   %1 = local_id        affine: 0 + lane
//   %2 = add %0 %1       affine: %0 + lane
//   %4 = less %2 %3      prefix: the first %3 - %0 lanes
#pragma once

#include <array>

#include "core/compiler/ir/ir.h"
#include "core/compiler/targets/machine/assembly.h"
#include "core/compiler/targets/machine/instruction_set.h"

namespace sw::machine {

// A scalar int64 with its constant part kept apart, which shows when two addresses are neighbours.
struct Linear {
  Ssa variable;  // may be absent
  int64_t constant = 0;

  std::optional<int64_t> known() const {
    return variable.exists() ? std::nullopt : std::optional(constant);
  }
};

Linear Sum(Assembly& a, const Linear& x, const Linear& y);
Linear Product(Assembly& a, const Linear& x, const Linear& y);
Linear Least(Assembly& a, const Linear& x, const Linear& y);
Ssa ToSsa(Assembly& a, const Linear& x);

struct Form {
  enum class Kind : uint8_t {
    kAbsent,
    kPlain,   // `plain`, which is a scalar if all lanes have the same value
    kAffine,  // the integer base + lane * stride, which does not wrap
    kPrefix,  // a bool that holds where lane < base
  };

  Form() = default;
  Form(Ssa value) : kind(Kind::kPlain), type(value.type.element), plain(std::move(value)) {}
  static Form Affine(DType type, Linear base, Linear stride = {});
  static Form Prefix(Linear count);

  bool exists() const { return kind != Kind::kAbsent; }
  bool is_uniform() const {
    return kind == Kind::kPlain ? !plain.is_vector() : kind == Kind::kAffine && stride.known() == 0;
  }

  Kind kind = Kind::kAbsent;
  DType type = DType::kNone;
  Ssa plain;
  Linear base;
  Linear stride;
};

using Operands = std::array<Form, 3>;

inline bool IsIndexType(DType type) { return type == DType::kInt32 || type == DType::kInt64; }

// The value in the first lane of a uniform or affine integer.
Linear BaseOf(Assembly& a, const Form& form);

// The result of a pure instruction if it has a symbolic form, and otherwise an absent one.
Form ComputeSymbolically(Assembly& a, const ir::Instruction& instruction, const Operands& in);

// The form that a value has in `lanes` lanes, from lane `first` of its own on.
Form Narrow(Assembly& a, const Form& form, const Linear& first, int lanes);

// A scalar if the form is uniform, and otherwise a vector of so many lanes.
Ssa ToPlain(Assembly& a, const InstructionSet& set, const Form& form, int lanes);

// The mask of the first `count` lanes. The count may be anything.
Ssa FirstLanes(Assembly& a, const InstructionSet& set, const Ssa& count, int lanes);

}  // namespace sw::machine
