// Writes a Draft. What depends on its operands alone goes to the outermost level at which they are
// known: 0 is once for a range of workgroups, 1 is once for each, and each loop adds one.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/targets/host/draft.h"

namespace sw::host {

class Writer {
 public:
  Writer(uint32_t binding_count, uint32_t lanes);

  // ---- Scalars ----

  // Equal constants have the same slot.
  Slot Constant(int64_t value);
  Slot MulAdd(Slot a, Slot b, Slot c);
  Slot Add(Slot a, Slot b) { return MulAdd(a, one_, b); }
  Slot Mul(Slot a, Slot b) { return MulAdd(a, b, kZeroSlot); }
  Slot Apply(ScalarFunction function, Slot a, Slot b = kZeroSlot, Slot c = kZeroSlot);
  // These three stay where they are written.
  Slot Load(int width, uint32_t binding, Slot index, Slot condition);
  Slot Snapshot(Slot source);
  void Assign(Slot target, Slot source);

  Place Splat(Slot value, int width);
  // The value in the first lane.
  Slot Extract(const Place& line);

  // ---- Passes ----

  // The number of active lanes, which passes run over unless they name a count.
  Slot active() const { return active_; }
  void set_active(Slot count) { active_ = count; }
  Slot all_lanes() const { return all_lanes_; }

  Place NewRegister(int width, Place::Kind kind = Place::Kind::kRegister);
  Place NewLine(int width);
  // Adds a pass whose result is a line if all of its inputs are, and otherwise a new register.
  Place Compute(Node node, int width);
  // Adds a pass as it is.
  void AddPass(Primitive primitive, const Place& out, const std::array<Place, 3>& in, Slot count);
  void Copy(const Place& out, const Place& in, Slot count);

  // ---- Control flow ----

  uint32_t NewLabel() { return draft_.label_count++; }
  void JumpUnless(Slot condition, uint32_t label);
  void Bind(uint32_t label);
  void BeginLoop();
  void EndLoop();

  Draft Finish() &&;

 private:
  uint32_t current_level() const { return static_cast<uint32_t>(levels_.size()) - 1; }
  Slot NewSlot(uint32_t level, int64_t value = 0);
  Place NewLineAt(uint32_t level, int width);
  Slot AddStep(uint32_t level, Step step);
  Slot AddPureStep(const Step& step);
  void AddControl(Node::Kind kind, uint32_t label, Slot condition = kZeroSlot);

  Draft draft_;
  std::vector<std::vector<Node>> levels_;  // the nodes so far of each open level
  std::vector<uint32_t> slot_levels_;
  std::vector<uint32_t> line_levels_;
  absl::flat_hash_map<int64_t, Slot> constants_;
  absl::flat_hash_map<std::pair<Slot, int>, Place> invariant_splats_;
  Slot one_;
  Slot all_lanes_;
  Slot active_;
};

}  // namespace sw::host
