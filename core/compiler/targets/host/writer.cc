#include "core/compiler/targets/host/writer.h"

#include <algorithm>

namespace sw::host {

Writer::Writer(uint32_t memory_count, uint32_t lanes) : levels_(2), lane_count_(lanes) {
  for (Slot slot = 0; slot < kMemorySlots + memory_count; ++slot) {
    NewSlot(slot >= kGroupIdSlots && slot < kMemorySlots ? 1 : 0);
  }
  constants_[0] = kZeroSlot;
  one_ = Constant(1);
  all_lanes_ = Constant(lanes);
  active_ = {all_lanes_};
  outer_lanes_ = {active_};
}

Slot Writer::NewSlot(uint32_t level, int64_t value) {
  draft_.initial_slots.push_back(value);
  slot_levels_.push_back(level);
  return static_cast<Slot>(slot_levels_.size()) - 1;
}

Slot Writer::Constant(int64_t value) {
  const auto [entry, is_new] = constants_.try_emplace(value);
  if (is_new) entry->second = NewSlot(0, value);
  return entry->second;
}

Slot Writer::AddStep(uint32_t level, Step step) {
  step.out = NewSlot(level);
  levels_[level].push_back({.kind = Node::Kind::kStep, .step = step});
  return step.out;
}

Slot Writer::AddPureStep(const Step& step) {
  return AddStep(std::max({slot_levels_[step.a], slot_levels_[step.b], slot_levels_[step.c]}),
                 step);
}

Slot Writer::MulAdd(Slot a, Slot b, Slot c) {
  if (a == kZeroSlot || b == kZeroSlot) return c;
  if (c == kZeroSlot && a == one_) return b;
  if (c == kZeroSlot && b == one_) return a;
  return AddPureStep({.kind = Step::Kind::kMulAdd, .a = a, .b = b, .c = c});
}

Slot Writer::Apply(ScalarFunction function, Slot a, Slot b, Slot c) {
  return AddPureStep({.kind = Step::Kind::kScalar, .a = a, .b = b, .c = c, .function = function});
}

Slot Writer::Load(int width, uint32_t memory, Slot index, Slot condition) {
  return AddStep(current_level(), {.kind = Step::Kind::kScalar,
                                   .a = kMemorySlots + memory,
                                   .b = index,
                                   .c = condition,
                                   .function = FindScalarLoad(width)});
}

Slot Writer::Snapshot(Slot source) {
  return AddStep(current_level(), {.kind = Step::Kind::kMulAdd, .c = source});
}

void Writer::Assign(Slot target, Slot source) {
  levels_.back().push_back({.kind = Node::Kind::kStep,
                            .step = {.kind = Step::Kind::kMulAdd, .out = target, .c = source}});
}

Place Writer::Splat(Slot value, int width) {
  // A splat at another level may be inside an If, and so cannot be reused.
  const uint32_t level = slot_levels_[value];
  if (const auto found = invariant_splats_.find({value, width}); found != invariant_splats_.end()) {
    return found->second;
  }
  const Place line = NewLineAt(level, width);
  Apply(FindSplat(width), kFrameSlot, Constant(int64_t{line.id} * kLineBytes), value);
  if (level == 0) invariant_splats_[{value, width}] = line;
  return line;
}

Slot Writer::Extract(const Place& line) {
  return AddStep(line_levels_[line.id], {.kind = Step::Kind::kScalar,
                                         .a = kFrameSlot,
                                         .b = Constant(int64_t{line.id} * kLineBytes / line.width),
                                         .c = one_,
                                         .function = FindScalarLoad(line.width)});
}

uint32_t Writer::LevelOf(const Place& place) const {
  if (place.kind == Place::Kind::kNone) return 0;
  if (place.kind == Place::Kind::kLine) return line_levels_[place.id];
  return register_levels_[place.id];
}

Place Writer::NewRegister(int width, Place::Kind kind) {
  register_levels_.push_back(current_level());
  return {kind, static_cast<uint8_t>(width), draft_.register_count++};
}

Place Writer::NewLineAt(uint32_t level, int width) {
  line_levels_.push_back(level);
  return {Place::Kind::kLine, static_cast<uint8_t>(width), draft_.line_count++};
}

Place Writer::NewLine(int width) { return NewLineAt(current_level(), width); }

uint32_t Writer::PassLevel(uint32_t input_level) const {
  return input_level == 0 ? 0 : std::max(input_level, branch_levels_.back());
}

Place Writer::AddAt(uint32_t level, Node node, int width) {
  node.kind = Node::Kind::kPass;
  node.out = NewRegister(width);
  node.lanes = level == current_level() ? active_ : outer_lanes_[level];
  register_levels_.back() = level;
  levels_[level].push_back(node);
  return node.out;
}

// Uniform values take the same primitives as varying ones, which makes their bits the same.
Place Writer::Compute(Primitive primitive, const std::array<Place, 3>& in, int width) {
  Node node = {
      .kind = Node::Kind::kPass, .role = Node::Role::kLanewise, .primitive = primitive, .in = in};
  uint32_t level = 0;
  for (const Place& input : node.in) level = std::max(level, LevelOf(input));
  if (std::ranges::any_of(node.in, &Place::in_register))
    return AddAt(PassLevel(level), node, width);
  node.out = NewLineAt(level, width);
  node.lanes = {Constant(kLineBytes / width)};
  levels_[level].push_back(node);
  return node.out;
}

Place Writer::Ramp(Slot base, Slot stride, int width) {
  const std::tuple key = {base, stride, width};
  if (const auto found = invariant_ramps_.find(key); found != invariant_ramps_.end()) {
    return found->second;
  }
  const uint32_t level = PassLevel(std::max(slot_levels_[base], slot_levels_[stride]));
  const Place ramp =
      AddAt(level, {.primitive = FindRamp(width), .in = {Splat(base, width), Splat(stride, width)}},
            width);
  levels_[level].back().lanes.first = kZeroSlot;  // it counts from where it starts
  if (level == 0) invariant_ramps_[key] = ramp;
  return ramp;
}

void Writer::AddPass(Primitive primitive, const Place& out, const std::array<Place, 3>& in,
                     const Lanes& lanes) {
  levels_.back().push_back(
      {.kind = Node::Kind::kPass, .primitive = primitive, .lanes = lanes, .out = out, .in = in});
}

void Writer::Copy(const Place& out, const Place& in, const Lanes& lanes) {
  AddPass(FindCopy(out.width), out, {in}, lanes);
  levels_.back().back().role = Node::Role::kCopy;
}

Slot Writer::NewGroups(int64_t bits) {
  const Slot first = NewSlot(current_level(), bits);
  for (uint32_t lane = 64; lane < lane_count_; lane += 64) NewSlot(current_level(), bits);
  return first;
}

void Writer::AddMasked(MaskedLoop loop, const Place& out, const std::array<Place, 3>& in,
                       Lanes lanes, Node::Role role) {
  if (!lanes.is_masked()) {
    if (full_groups_ == kZeroSlot) full_groups_ = NewGroups(-1);
    lanes.groups = full_groups_;
  }
  levels_.back().push_back({.kind = Node::Kind::kPass,
                            .role = role,
                            .masked = loop,
                            .lanes = lanes,
                            .out = out,
                            .in = in});
}

void Writer::Blend(const Place& out, const Place& in) {
  if (active_.is_masked()) {
    AddMasked(FindBlend(out.width), out, {in}, active_);
  } else {
    Copy(out, in, active_);
  }
}

Lanes Writer::NewMask() {
  const Slot first = NewSlot(current_level());
  const Slot end = NewSlot(current_level());
  return {end, first, NewGroups(0)};
}

void Writer::KeepWhere(const Lanes& mask, const Place& condition) {
  AddMasked(FindKeepWhere(condition.width), {.kind = Place::Kind::kSlots, .id = mask.first},
            {condition}, active_);
}

void Writer::AddControl(Node::Kind kind, uint32_t label, Slot condition) {
  levels_.back().push_back(
      {.kind = kind, .step = {.kind = Step::Kind::kJumpUnless, .out = label, .a = condition}});
}

void Writer::JumpUnless(Slot condition, uint32_t label) {
  AddControl(Node::Kind::kJumpUnless, label, condition);
}

void Writer::Bind(uint32_t label) { AddControl(Node::Kind::kLabel, label); }

void Writer::BeginLoop() {
  outer_lanes_.push_back(active_);
  levels_.emplace_back();
  AddControl(Node::Kind::kLoop, NewLabel());
}

void Writer::EndLoop() {
  AddControl(Node::Kind::kEndLoop, levels_.back().front().step.out);
  const std::vector<Node> loop = std::move(levels_.back());
  levels_.pop_back();
  outer_lanes_.pop_back();
  levels_.back().insert(levels_.back().end(), loop.begin(), loop.end());
}

void Writer::Barrier() { levels_.back().push_back({.kind = Node::Kind::kBarrier}); }

Draft Writer::Finish() && {
  draft_.nodes = std::move(levels_[0]);
  draft_.body = static_cast<uint32_t>(draft_.nodes.size());
  draft_.nodes.insert(draft_.nodes.end(), levels_[1].begin(), levels_[1].end());
  return std::move(draft_);
}

}  // namespace sw::host
