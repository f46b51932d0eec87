// Turns a Draft into a Program. Registers whose lives do not overlap share their room in the frame,
// which keeps it within the first-level cache.

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/base/error.h"
#include "core/compiler/targets/host/draft.h"

namespace sw::host {
namespace {

constexpr uint32_t kUnset = ~uint32_t{0};

class Linker {
 public:
  Linker(const Draft& draft, const ir::Kernel& kernel)
      : draft_(draft),
        kernel_(kernel),
        last_uses_(FindLastUses(draft)),
        offsets_(draft.register_count, kUnset),
        dying_(draft.nodes.size() + 1),
        frame_bytes_(uint64_t{draft.line_count} * kLineBytes) {
    program_.initial_slots = draft.initial_slots;
    program_.binding_count = static_cast<uint32_t>(kernel.bindings.size());
    // This many lane-steps take from tens of microseconds to tens of milliseconds.
    constexpr int64_t kLaneSteps = int64_t{1} << 20;
    program_.steps_between_polls = kLaneSteps / std::max(kernel.workgroup_size[0], 64U);
  }

  Program Run() && {
    std::vector<uint32_t> labels(draft_.label_count);
    for (size_t i = 0; i < draft_.nodes.size(); ++i) {
      const Node& node = draft_.nodes[i];
      // A primitive can overwrite an input that it is the last to read, but a masked loop cannot.
      if (node.masked != nullptr) Allocate(node.out, i);
      for (const Place& place : dying_[i]) free_[place.width].push_back(offsets_[place.id]);
      if (node.kind == Node::Kind::kPass) {
        AddPass(node, i);
      } else if (node.kind == Node::Kind::kLabel || node.kind == Node::Kind::kLoop) {
        labels[node.step.out] = static_cast<uint32_t>(program_.steps.size());
      } else if (node.kind != Node::Kind::kRemoved && node.kind != Node::Kind::kBarrier) {
        program_.steps.push_back(node.step);
      }
      if (i < draft_.body) program_.body = static_cast<uint32_t>(program_.steps.size());
    }
    for (Step& step : program_.steps) {
      if (step.kind == Step::Kind::kJumpUnless) step.out = labels[step.out];
    }
    for (const ir::LocalArray& array : kernel_.local_arrays) AllocateArray(array);
    program_.slots_offset = frame_bytes_;
    return std::move(program_);
  }

 private:
  // The spare line lets a loop overrun to a whole granule, and keeps registers from being 4 KiB
  // apart.
  void Grow(uint64_t bytes) {
    frame_bytes_ += (((bytes + kLineBytes - 1) / kLineBytes) + 1) * kLineBytes;
  }

  void AllocateArray(const ir::LocalArray& array) {
    const int64_t rows = array.is_private ? PrivatePitch(kernel_.workgroup_size[0]) : 1;
    const int64_t elements = rows * array.length;
    if (elements > std::numeric_limits<int32_t>::max()) {
      Fail(SW_OUT_OF_MEMORY, "an array of a kernel has over 2^31 elements in a workgroup");
    }
    program_.array_offsets.push_back(frame_bytes_);
    Grow(elements * ItemSize(array.type));
  }

  // Gives a register its offset in the frame when it is first written. Other places need none.
  void Allocate(const Place& place, size_t position) {
    if (!place.in_register() || offsets_[place.id] != kUnset) return;
    std::vector<uint32_t>& free = free_[place.width];
    if (free.empty()) {
      free.push_back(static_cast<uint32_t>(frame_bytes_));
      const uint64_t groups = (kernel_.workgroup_size[0] + kGroupLanes - 1) / kGroupLanes;
      Grow(groups * kGroupLanes * place.width);
      if (frame_bytes_ >= kUnset) Fail(SW_OUT_OF_MEMORY, "a kernel needs over 4 GiB of registers");
    }
    offsets_[place.id] = free.back();
    if (last_uses_[place.id] == position) return;  // never read
    free.pop_back();
    dying_[last_uses_[place.id]].push_back(place);
  }

  Operand Locate(const Place& place) const {
    if (place.kind == Place::Kind::kMemory) {
      return {kMemorySlots + place.id, place.index, 0, place.width, true};
    }
    if (place.kind == Place::Kind::kSlots) {
      return {.base = kSlotsSlot, .offset = place.id * uint32_t{sizeof(int64_t)}};
    }
    if (!place.in_register()) return {.offset = place.id * kLineBytes};
    return {.offset = offsets_[place.id], .step = place.width};
  }

  void AddPass(const Node& node, size_t position) {
    Allocate(node.out, position);
    Pass pass = {.primitive = node.primitive,
                 .masked = node.masked,
                 .lanes = node.lanes,
                 .out = Locate(node.out)};
    // Lanes that are not active keep a variable's value.
    pass.exact = pass.out.exact = node.out.is_mutable();
    for (size_t i = 0; i < node.in.size(); ++i) {
      pass.in[i] = Locate(node.in[i]);
      pass.exact |= pass.in[i].exact;
    }
    const Step::Kind kind = node.masked != nullptr ? Step::Kind::kMaskedPass : Step::Kind::kPass;
    program_.steps.push_back({kind, static_cast<uint32_t>(program_.passes.size())});
    program_.passes.push_back(pass);
  }

  const Draft& draft_;
  const ir::Kernel& kernel_;
  const std::vector<uint32_t> last_uses_;
  std::vector<uint32_t> offsets_;                     // of each register
  std::vector<absl::InlinedVector<Place, 2>> dying_;  // at each node
  std::array<std::vector<uint32_t>, 9> free_;         // the offsets of unused room, by width
  uint64_t frame_bytes_;
  Program program_;
};

}  // namespace

std::vector<uint32_t> FindLastUses(const Draft& draft) {
  std::vector<uint32_t> loop_ends(draft.label_count);
  for (uint32_t i = 0; i < draft.nodes.size(); ++i) {
    if (draft.nodes[i].kind == Node::Kind::kEndLoop) loop_ends[draft.nodes[i].step.out] = i;
  }
  std::vector<uint32_t> last_uses(draft.register_count);
  std::vector<size_t> depths(draft.register_count, kUnset);  // loops around the first write
  std::vector<uint32_t> open_loop_ends;
  for (uint32_t i = 0; i < draft.nodes.size(); ++i) {
    const Node& node = draft.nodes[i];
    if (i == draft.body) open_loop_ends.push_back(static_cast<uint32_t>(draft.nodes.size()));
    if (node.kind == Node::Kind::kLoop) open_loop_ends.push_back(loop_ends[node.step.out]);
    if (node.kind == Node::Kind::kEndLoop) open_loop_ends.pop_back();
    for (const Place& place : {node.out, node.in[0], node.in[1], node.in[2]}) {
      if (!place.in_register()) continue;
      size_t& depth = depths[place.id];
      depth = std::min(depth, open_loop_ends.size());
      last_uses[place.id] = depth < open_loop_ends.size() ? open_loop_ends[depth] : i;
    }
  }
  return last_uses;
}

Program Link(const Draft& draft, const ir::Kernel& kernel) { return Linker(draft, kernel).Run(); }

}  // namespace sw::host
