#include "core/compiler/codegen/product/feed.h"

#include <algorithm>
#include <bit>

#include "core/compiler/ir/vectors.h"

namespace sw::tiles {

using ir::Value;

namespace {

// The lines and steps that a workgroup loads at once, with neighbouring work-items on neighbouring
// elements, so that the loads coalesce. A patch for scalars has the same shape in either order.
std::array<int32_t, 2> PatchOf(const TileShape& tile, const Slab& slab) {
  constexpr int32_t kLinesInSector = 32;
  const int32_t items = tile.group_size();
  if (!tile.fragments.exists()) return {items / slab.depth, slab.depth};
  if (!slab.lies_across) return {items * slab.run / slab.depth, slab.depth};
  const int32_t across = std::min({slab.lines / slab.run, kLinesInSector, items});
  return {across * slab.run, items / across};
}

}  // namespace

void Repeat(Value count, const std::function<void(Value)>& body) {
  ir::Builder& builder = count.builder();
  const Value counter = builder.Variable(count.Like(0));
  builder.While([&] { return builder.Get(counter) < count; },
                [&] {
                  const Value turn = builder.Get(counter);
                  body(turn);
                  builder.Set(counter, IndexAdd(turn, turn.Like(1)));
                });
}

Value Slab::Place(Value line, Value step) const {
  if (!lies_across) std::swap(line, step);
  if (run > 1) line = line >> line.Like(std::countr_zero<uint32_t>(run));
  return IndexAdd(IndexMul(step, step.Like(pitch())), line);
}

std::vector<Value> Slab::LoadEntry(Value place) const {
  const Value entry = place.builder().LocalLoad(array, place);
  return run > 1 ? ir::Unpack({&entry, 1}, DType::kFloat32) : std::vector{entry};
}

DType EntryType(const TileShape& tile, DType summed_as, int32_t run) {
  if (!tile.fragments.exists()) return summed_as;
  return run > 1 ? ir::kWords4 : DType::kUint16;
}

Feed::Feed(const TileShape& tile, const Slab& slab, Source& source, Value lies_across)
    : builder_(lies_across.builder()), slab_(slab), source_(source) {
  const auto [patch_lines, patch_steps] = PatchOf(tile, slab);
  const int32_t line_run = slab.run / step_run();
  const Value item = builder_.LocalId(DType::kInt32);
  const Value down = Small(builder_, patch_lines / line_run);
  const Value along = Small(builder_, patch_steps / step_run());
  const Value first_line =
      IndexMul(Select(lies_across, item % down, item / along), item.Like(line_run));
  const Value first_step =
      IndexMul(Select(lies_across, item / down, item % along), item.Like(step_run()));
  for (int32_t step = 0; step < slab.depth; step += patch_steps) {
    for (int32_t line = 0; line < slab.lines; line += patch_lines) {
      entries_.push_back({.line = IndexAdd(first_line, item.Like(line)),
                          .step = IndexAdd(first_step, item.Like(step)),
                          .place = IndexAdd(slab.Place(first_line, first_step),
                                            item.Like(slab.Distance(line, step)))});
    }
  }
}

void Feed::Start(Stretch lines, Stretch steps) {
  const auto wide = [&](Value small) { return Convert(small, steps.count.type()); };
  const auto number = [&](int32_t constant) { return steps.count.Like(constant); };
  last_slab_ = (steps.count - number(1)) / number(slab_.depth);
  for (Entry& entry : entries_) {
    entry.real_line =
        lines.first + Min(wide(entry.line), lines.count - number(slab_.run / step_run()));
    const Value step = (last_slab_ * number(slab_.depth)) + wide(entry.step);
    Hold(entry,
         source_.Fetch(entry.real_line, steps.first + Min(step, steps.count - number(step_run())),
                       step < steps.count));
    entry.real_step = steps.first + Min(wide(entry.step), steps.count - number(step_run()));
  }
}

void Feed::FetchAfter(Value turn) {
  const Value last_whole = Max(last_slab_ - turn.Like(1), turn.Like(0));
  const Value start = Min(turn, last_whole) * turn.Like(slab_.depth);
  for (Entry& entry : entries_) {
    Hold(entry, source_.Fetch(entry.real_line, entry.real_step + start, {}));
  }
}

void Feed::Hold(Entry& entry, std::span<const Value> fetched) {
  const bool is_first = entry.held.empty();
  for (size_t i = 0; i < fetched.size(); ++i) {
    is_first ? entry.held.push_back(builder_.Variable(fetched[i]))
             : builder_.Set(entry.held[i], fetched[i]);
  }
}

void Feed::Share(Value start) {
  for (const Entry& entry : entries_) {
    std::vector<Value> fetched = entry.held;
    for (Value& value : fetched) value = builder_.Get(value);
    builder_.LocalStore(slab_.array, IndexAdd(start, entry.place), source_.Finish(fetched));
  }
}

}  // namespace sw::tiles
