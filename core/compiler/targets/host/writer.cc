#include "core/compiler/targets/host/writer.h"

#include <algorithm>

namespace sw::host {

Writer::Writer(uint32_t binding_count, uint32_t lanes) : levels_(2) {
  for (Slot slot = 0; slot < kBindingSlots + binding_count; ++slot) {
    NewSlot(slot >= kGroupIdSlots && slot < kBindingSlots ? 1 : 0);
  }
  constants_[0] = kZeroSlot;
  one_ = Constant(1);
  all_lanes_ = active_ = Constant(lanes);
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

Slot Writer::Load(int width, uint32_t binding, Slot index, Slot condition) {
  return AddStep(current_level(), {.kind = Step::Kind::kScalar,
                                   .a = kBindingSlots + binding,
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

Place Writer::NewRegister(int width, Place::Kind kind) {
  return {kind, static_cast<uint8_t>(width), draft_.register_count++};
}

Place Writer::NewLineAt(uint32_t level, int width) {
  line_levels_.push_back(level);
  return {Place::Kind::kLine, static_cast<uint8_t>(width), draft_.line_count++};
}

Place Writer::NewLine(int width) { return NewLineAt(current_level(), width); }

// Uniform values take the same primitives as varying ones, which makes their bits the same.
Place Writer::Compute(Node node, int width) {
  bool uniform = true;
  uint32_t level = 0;
  for (const Place& input : node.in) {
    if (input.kind == Place::Kind::kLine) level = std::max(level, line_levels_[input.id]);
    if (input.in_register()) uniform = false;
  }
  node.kind = Node::Kind::kPass;
  node.out = uniform ? NewLineAt(level, width) : NewRegister(width);
  node.count = uniform ? Constant(kLineBytes / width) : active_;
  levels_[uniform ? level : current_level()].push_back(node);
  return node.out;
}

void Writer::AddPass(Primitive primitive, const Place& out, const std::array<Place, 3>& in,
                     Slot count) {
  levels_.back().push_back(
      {.kind = Node::Kind::kPass, .primitive = primitive, .count = count, .out = out, .in = in});
}

void Writer::Copy(const Place& out, const Place& in, Slot count) {
  AddPass(FindCopy(out.width), out, {in}, count);
  levels_.back().back().role = Node::Role::kCopy;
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
  levels_.emplace_back();
  AddControl(Node::Kind::kLoop, NewLabel());
}

void Writer::EndLoop() {
  AddControl(Node::Kind::kEndLoop, levels_.back().front().step.out);
  const std::vector<Node> loop = std::move(levels_.back());
  levels_.pop_back();
  levels_.back().insert(levels_.back().end(), loop.begin(), loop.end());
}

Draft Writer::Finish() && {
  draft_.nodes = std::move(levels_[0]);
  draft_.body = static_cast<uint32_t>(draft_.nodes.size());
  draft_.nodes.insert(draft_.nodes.end(), levels_[1].begin(), levels_[1].end());
  return std::move(draft_);
}

}  // namespace sw::host
