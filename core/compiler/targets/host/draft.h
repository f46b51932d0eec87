// The host target's three stages, and the Draft that they share: a block program (program.h) that
// still has labels and unlimited virtual registers.
//
//   Draft draft = Lower(kernel);
//   Optimize(draft, kernel);
//   Program program = Link(draft, kernel);
//
// For y[i] = x[i] * a + b, each line below is one pass over the lanes:
//
//   after Lower          after Optimize
//   r0 = x[i...]
//   r1 = r0 * a          r1 = x[i...] * a
//   r2 = r1 + b
//   y[i...] = r2         y[i...] = r1 + b
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/compiler/ir/ir.h"
#include "core/compiler/targets/host/program.h"

namespace sw::host {

// The location of an input or the output of a pass.
struct Place {
  enum class Kind : uint8_t {
    kNone,
    kLine,      // one value for all lanes
    kRegister,  // written by one node
    kVariable,  // a register that is written by several
    kMemory,    // consecutive elements of a binding or local array
    kSlots,     // a mask that a masked loop makes
  };

  Kind kind = Kind::kNone;
  uint8_t width = 0;  // of a lane, in bytes
  uint32_t id = 0;    // of the line, register or slot; memory has its address in kMemorySlots + id
  Slot index = kZeroSlot;  // of the first element in memory

  bool in_register() const { return kind == Kind::kRegister || kind == Kind::kVariable; }
  bool is_mutable() const { return kind == Kind::kVariable || kind == Kind::kMemory; }
  bool operator==(const Place&) const = default;
};

struct Node {
  enum class Kind : uint8_t {
    kRemoved,
    kStep,  // a scalar one
    kPass,
    kBarrier,  // no load may move past it
    // Control flow. The label is `step.out`.
    kJumpUnless,
    kLabel,
    kLoop,     // a label
    kEndLoop,  // jumps back to it
  };
  // What a pass does, as far as the optimiser cares.
  enum class Role : uint8_t {
    kOther,     // must stay as and where it is
    kAtomic,    // stays too, and writes in[0]
    kCopy,      // out = in[0]
    kLanewise,  // any other function of each lane's inputs alone
  };

  Kind kind = Kind::kRemoved;
  Step step = {};

  Role role = Role::kOther;
  Primitive primitive;
  MaskedLoop masked = nullptr;
  Lanes lanes;
  Place out;
  std::array<Place, 3> in;

  bool is_control() const { return kind >= Kind::kJumpUnless; }
};

struct Draft {
  std::vector<Node> nodes;
  uint32_t body = 0;  // as in Program
  std::vector<int64_t> initial_slots;
  uint32_t line_count = 0;
  uint32_t register_count = 0;
  uint32_t label_count = 0;
};

// Translates the IR one instruction at a time. The workgroup must have one axis, and each team must
// be the whole workgroup.
Draft Lower(const ir::Kernel& kernel);
// Removes copies, so that passes work on memory and variables directly.
void Optimize(Draft& draft, const ir::Kernel& kernel);
// Allocates registers in the frame and resolves labels.
Program Link(const Draft& draft, const ir::Kernel& kernel);

// Returns the end of each register's live range, as a node's position. A register that is defined
// outside a loop and used inside lives to the end of that loop. One that is defined before `body`
// and used in it lives past all nodes.
std::vector<uint32_t> FindLastUses(const Draft& draft);

}  // namespace sw::host
