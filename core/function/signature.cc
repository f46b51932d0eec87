#include "core/function/signature.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "core/device/choice.h"
#include "core/device/device.h"

namespace sw {
namespace {

struct Located {
  // Orders arrays by their addresses, and is equal only for the same array. A read-only import must
  // not be written through, though it may have the same address.
  auto Identity() const {
    return std::make_tuple(reinterpret_cast<uintptr_t>(extent.space), extent.begin, extent.end,
                           view->dtype(), view->buffer().read_only(),
                           std::cref(view->layout().shape), std::cref(view->layout().strides));
  }

  Extent extent;
  const View* view;
  int array;
};

// A shortcut for the few arrays of an op. It may be false of many that are apart.
bool AreApart(std::span<const Located> arrays) {
  constexpr size_t kFew = 4;
  if (arrays.size() > kFew) return false;
  for (size_t i = 1; i < arrays.size(); ++i) {
    const auto overlaps = [&](const Located& other) {
      return arrays[i].extent.Overlaps(other.extent);
    };
    if (std::ranges::any_of(arrays.first(i), overlaps)) return false;
  }
  return true;
}

// Lists the arrays that overlap another. They are all different, and sorted by address.
Aliases FindOverlaps(std::span<const Located> sorted) {
  // Arrays that are linked by a chain of overlaps.
  struct AliasSet {
    int begin;
    int end;
  };
  absl::InlinedVector<AliasSet, 2> sets;
  absl::InlinedVector<int, 4> run_ends;
  for (int i = 0; i < std::ssize(sorted); ++i) {
    const auto overlaps = [&](const Located& other) {
      return sorted[i].extent.Overlaps(other.extent);
    };
    const auto end = static_cast<int>(std::ranges::partition_point(sorted.subspan(i), overlaps) -
                                      sorted.begin());
    run_ends.push_back(end);
    if (!sets.empty() && i < sets.back().end) {
      sets.back().end = std::max(sets.back().end, end);
    } else if (end > i + 1) {
      sets.push_back({i, end});
    }
  }
  // Which of two sets has the lower address must not change the key.
  std::ranges::sort(sets, {}, [&](const AliasSet& set) { return sorted[set.begin].array; });
  Aliases aliases;
  for (const AliasSet& set : sets) {
    const int shift = static_cast<int>(aliases.size()) - set.begin;
    for (int i = set.begin; i < set.end; ++i) {
      aliases.push_back({.array = sorted[i].array, .run_end = run_ends[i] + shift});
    }
  }
  return aliases;
}

}  // namespace

void Key::Add(Complex number) {
  Add(std::bit_cast<int64_t>(number.real));
  Add(std::bit_cast<int64_t>(number.imaginary));
}

void Key::Add(DimSpan dims) { AddWords(std::ssize(dims), dims); }

void Key::Add(std::string_view text) {
  Add(std::ssize(text));
  const size_t count = (text.size() / sizeof(int64_t)) + 1;
  int64_t* words = Extend(count);
  words[count - 1] = 0;
  std::memcpy(words, text.data(), text.size());
}

int64_t* Key::Spill(size_t first) {
  if (many_.empty()) many_.assign(few_.data(), few_.data() + first);
  many_.resize(size_);
  return many_.data() + first;
}

void Key::Add(std::span<const Alias> aliases) {
  Add(std::ssize(aliases));
  for (const Alias& alias : aliases) {
    Add(alias.array);
    Add(alias.repeats >= 0 ? alias.repeats : -alias.run_end);
  }
}

DeviceChoice::DeviceChoice(const Queue* queue)
    : device_(queue == nullptr ? nullptr : &queue->stream().device()) {}

void DeviceChoice::Choose(Device& device) {
  if (device_ != nullptr) {
    Fail(SW_INVALID_ARGUMENT, "the call mixes the devices ", device_->name(), " and ",
         device.name(), "; move its arrays to one with to_device");
  }
  device_ = &device;
}

Device& DeviceChoice::Resolve() const { return device_ != nullptr ? *device_ : DefaultDevice(); }

Aliases FindAliases(std::span<View* const> views) {
  absl::InlinedVector<Located, 4> sorted;
  Aliases repeats;
  for (int i = 0; i < std::ssize(views); ++i) {
    if (views[i]->span_length() == 0) continue;
    // A call in place names its first array again, which takes no comparison to see.
    if (i > 0 && views[i] == views[0]) {
      repeats.push_back({.array = i, .repeats = 0});
    } else {
      sorted.push_back({views[i]->extent(), views[i], i});
    }
  }
  if (AreApart(sorted)) return repeats;
  std::ranges::sort(sorted, [](const Located& a, const Located& b) {
    return a.Identity() != b.Identity() ? a.Identity() < b.Identity() : a.array < b.array;
  });
  // The first mention of an array stands for all.
  size_t count = 0;
  for (const Located& located : sorted) {
    if (count > 0 && located.Identity() == sorted[count - 1].Identity()) {
      repeats.push_back({.array = located.array, .repeats = sorted[count - 1].array});
    } else {
      sorted[count++] = located;
    }
  }
  Aliases aliases = FindOverlaps(std::span(sorted).first(count));
  // Where unrelated arrays happen to lie must not change the key.
  std::ranges::sort(repeats, {}, &Alias::array);
  aliases.insert(aliases.end(), repeats.begin(), repeats.end());
  return aliases;
}

std::vector<Tensor> AddExternals(Graph& graph, std::span<View* const> views,
                                 std::span<const Alias> aliases) {
  std::vector<Tensor> tensors;
  for (const View* view : views) tensors.push_back(graph.AddExternal(*view));
  graph.AddAliases(aliases, tensors);
  return tensors;
}

void CheckConcrete(const View& view) {
  if (view.is_placeholder()) {
    Fail(SW_INVALID_STATE,
         "this array is a placeholder from the trace of a fused function; it has "
         "no values, and means nothing outside that trace");
  }
}

}  // namespace sw
