// A block program is the host target's first tier: a kernel that a vectorised interpreter runs. It
// treats a workgroup as one block of lanes, with a lane for each work-item. Scalar steps compute
// the values that are uniform across lanes, and each pass runs one primitive (primitives.h),
// usually a SIMD loop, over the active lanes.
//
// Its state is a frame in thread-local memory, which holds in this order:
//
//   lines       64 bytes of one repeated value, for passes that take a uniform operand
//   registers   one value for each lane
//   arrays      the kernel's local and private arrays
//   slots       64-bit scalars, and masks
//
// Divergent control flow is predicated: a mask says which lanes are active. Arithmetic runs on all
// lanes from the mask's first to its last, and only side effects test its bits. Since lanes run in
// lockstep, a barrier needs no code.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/compiler/targets/host/masked.h"
#include "stridewise/plugin.h"

namespace sw::host {

using Slot = uint32_t;

inline constexpr Slot kZeroSlot = 0;
inline constexpr Slot kFrameSlot = 1;      // the frame's address
inline constexpr Slot kConstantsSlot = 2;  // the address of the dispatch's constants
inline constexpr Slot kSlotsSlot = 3;      // the address of the slots
inline constexpr Slot kGroupIdSlots = 4;   // one for each axis
inline constexpr Slot kMemorySlots = 7;    // the address of each binding, then of each local array

// Some of a workgroup's lanes: those from `first` up to `end`, and in the mask if there is one.
struct Lanes {
  Slot end = kZeroSlot;
  Slot first = kZeroSlot;
  Slot groups = kZeroSlot;  // the first of the slots that hold the mask's bits

  bool is_masked() const { return groups != kZeroSlot; }
  bool operator==(const Lanes&) const = default;
};

struct Step {
  enum class Kind : uint8_t {
    kMulAdd,      // out = a * b + c
    kScalar,      // out = function(a, b, c)
    kPass,        // runs pass number `out`
    kMaskedPass,  // runs pass number `out`, which has a masked loop
    kJumpUnless,  // if a is 0, continues at step number `out`
  };

  Kind kind;
  uint32_t out = 0;
  Slot a = kZeroSlot;
  Slot b = kZeroSlot;
  Slot c = kZeroSlot;
  ScalarFunction function = nullptr;
};

// Lanes that start at the address base + index * step + offset.
struct Operand {
  Slot base = kFrameSlot;
  Slot index = kZeroSlot;
  uint32_t offset = 0;
  uint8_t step = 0;  // as in Call
  // Nothing past the active lanes may be touched. Other operands have room for a whole granule.
  bool exact = false;
};

struct Pass {
  Primitive primitive;
  MaskedLoop masked = nullptr;  // in place of the primitive, which ignores the mask
  Lanes lanes;
  Operand out;
  std::array<Operand, 3> in;
  bool exact = false;  // whether any operand is
};

struct Program {
  // The steps before `body` do not depend on the workgroup, and run once for a range of them.
  std::vector<Step> steps;
  uint32_t body = 0;
  std::vector<Pass> passes;
  std::vector<int64_t> initial_slots;
  std::vector<size_t> array_offsets;  // in the frame, as is the next
  size_t slots_offset = 0;
  uint32_t binding_count = 0;
  int64_t steps_between_polls = 0;  // of the dispatch's stop token
};

// What both tiers start from. The workgroup has one axis, each team is the whole workgroup, and the
// variables are simplified (variables.h).
ir::Kernel Flatten(ir::Kernel kernel);

// For a kernel that has been flattened.
Program MakeProgram(const ir::Kernel& kernel);

struct Progress {
  sw_code code;
  uint64_t groups = 0;  // that have run
  int64_t steps = 0;    // that they took
};

// Runs `count` workgroups from `first` as an sw_host_function does, but stops early after the one
// that has brought the steps to `most_steps`.
Progress RunProgram(const Program& program, const sw_host_dispatch& dispatch, uint64_t first,
                    uint64_t count, int64_t most_steps = INT64_MAX);

}  // namespace sw::host
