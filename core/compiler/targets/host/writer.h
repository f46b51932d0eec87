// Builds a Draft, and hoists loop-invariant code as it goes. A pure step or pass is placed at the
// outermost level at which its operands are known: level 0 runs once for a range of workgroups,
// level 1 once for each workgroup, and each enclosing loop adds a level.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/hash_tables.h"
#include "core/compiler/targets/host/draft.h"

namespace sw::host {

class Writer {
 public:
  Writer(uint32_t memory_count, uint32_t lanes);

  // ---- Scalars ----

  // Equal constants have the same slot.
  Slot Constant(int64_t value);
  Slot MulAdd(Slot a, Slot b, Slot c);
  Slot Add(Slot a, Slot b) { return MulAdd(a, one_, b); }
  Slot Mul(Slot a, Slot b) { return MulAdd(a, b, kZeroSlot); }
  Slot Apply(ScalarFunction function, Slot a, Slot b = kZeroSlot, Slot c = kZeroSlot);
  // These three depend on mutable state, so they are never hoisted.
  Slot Load(int width, uint32_t memory, Slot index, Slot condition);
  Slot Snapshot(Slot source);
  void Assign(Slot target, Slot source);

  Place Splat(Slot value, int width);
  // The value in the first lane.
  Slot Extract(const Place& line);

  // ---- Passes ----

  // Passes run over the active lanes unless they name others.
  const Lanes& active() const { return active_; }
  void set_active(const Lanes& lanes) { active_ = lanes; }
  uint32_t lane_count() const { return lane_count_; }
  Slot all_lanes() const { return all_lanes_; }

  Place NewRegister(int width, Place::Kind kind = Place::Kind::kRegister);
  Place NewLine(int width);
  // Adds a pass whose result is a line if all of its inputs are, and otherwise a new register.
  Place Compute(Primitive primitive, const std::array<Place, 3>& in, int width);
  // base + lane * stride
  Place Ramp(Slot base, Slot stride, int width);
  // These add a pass as it is. The first two ignore the mask and take the whole range.
  void AddPass(Primitive primitive, const Place& out, const std::array<Place, 3>& in,
               const Lanes& lanes);
  void Copy(const Place& out, const Place& in, const Lanes& lanes);
  void AddMasked(MaskedLoop loop, const Place& out, const std::array<Place, 3>& in, Lanes lanes,
                 Node::Role role = Node::Role::kOther);
  // Copies exactly the active lanes, to a variable or to a row of a private array.
  void Blend(const Place& out, const Place& in);

  Lanes NewMask();
  // Fills `mask`, which may be the active one, with the active lanes in which `condition` holds.
  void KeepWhere(const Lanes& mask, const Place& condition);

  // ---- Control flow ----

  uint32_t NewLabel() { return draft_.label_count++; }
  void JumpUnless(Slot condition, uint32_t label);
  void Bind(uint32_t label);
  // A branch may never be taken, so a pass is hoisted out of one only to level 0, where it costs
  // next to nothing.
  void BeginBranch() { branch_levels_.push_back(current_level()); }
  void EndBranch() { branch_levels_.pop_back(); }
  void BeginLoop();
  void EndLoop();
  void Barrier();

  Draft Finish() &&;

 private:
  uint32_t current_level() const { return static_cast<uint32_t>(levels_.size()) - 1; }
  uint32_t LevelOf(const Place& place) const;
  Slot NewSlot(uint32_t level, int64_t value = 0);
  Place NewLineAt(uint32_t level, int width);
  uint32_t PassLevel(uint32_t input_level) const;
  // Gives the pass a new register, and adds it to a level with the lanes that are active there.
  Place AddAt(uint32_t level, Node node, int width);
  Slot NewGroups(int64_t bits);
  Slot AddStep(uint32_t level, Step step);
  Slot AddPureStep(const Step& step);
  void AddControl(Node::Kind kind, uint32_t label, Slot condition = kZeroSlot);

  Draft draft_;
  std::vector<std::vector<Node>> levels_;  // the nodes so far of each open level
  std::vector<Lanes> outer_lanes_;         // of each level but the last, where the next one begins
  std::vector<uint32_t> branch_levels_ = {0};  // of the open ones
  std::vector<uint32_t> register_levels_;
  std::vector<uint32_t> slot_levels_;
  std::vector<uint32_t> line_levels_;
  HashMap<int64_t, Slot> constants_;
  HashMap<std::pair<Slot, int>, Place> invariant_splats_;
  HashMap<std::tuple<Slot, Slot, int>, Place> invariant_ramps_;
  uint32_t lane_count_;
  Slot one_;
  Slot all_lanes_;
  Slot full_groups_ = kZeroSlot;  // made when first needed
  Lanes active_;
};

}  // namespace sw::host
