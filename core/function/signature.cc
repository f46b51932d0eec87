#include "core/function/signature.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "core/device/device.h"
#include "core/device/driver.h"

namespace sw {
namespace {

// A read-only import must not be written through, though it may have the same address.
bool IsSameArray(const View& a, const View& b) {
  return a.extent() == b.extent() && a.dtype() == b.dtype() && a.layout() == b.layout() &&
         a.buffer().read_only() == b.buffer().read_only();
}

}  // namespace

void Key::Add(Complex number) {
  Add(std::bit_cast<int64_t>(number.real));
  Add(std::bit_cast<int64_t>(number.imaginary));
}

void Key::Add(DimSpan dims) {
  Add(std::ssize(dims));
  for (const int64_t word : dims) Add(word);
}

void Key::Add(std::string_view text) {
  Add(std::ssize(text));
  const size_t first = words_.size();
  words_.resize(first + (text.size() / sizeof(int64_t)) + 1);
  std::memcpy(&words_[first], text.data(), text.size());
}

void Key::AddType(const View& view) {
  Add(static_cast<int64_t>(view.dtype()));
  Add(view.layout().shape);
}

void Key::AddLayout(const View& view) {
  Add((view.read_only() ? 1 : 0) | (view.is_aligned() ? 2 : 0));
  for (const int64_t stride : view.layout().strides) Add(stride);
}

void Key::Add(std::span<const Alias> aliases) {
  Add(std::ssize(aliases));
  for (const Alias& alias : aliases) {
    Add(alias.earlier);
    Add(alias.is_same_array ? alias.later : -alias.later);
  }
}

DeviceChoice::DeviceChoice(const Queue* queue)
    : device_(queue == nullptr ? nullptr : &queue->stream().device()) {}

void DeviceChoice::Require(Device& device) {
  if (device_ != nullptr && device_ != &device) {
    Fail(SW_INVALID_ARGUMENT, "the call mixes the devices ", device_->name(), " and ",
         device.name(), "; move its arrays to one with to_device");
  }
  device_ = &device;
}

Device& DeviceChoice::Resolve() const { return device_ != nullptr ? *device_ : DefaultDevice(); }

// Sorted by address, each array need only be compared with those that begin within it.
Aliases FindAliases(std::span<View* const> views) {
  absl::InlinedVector<std::pair<Extent, int>, 4> extents;
  for (int i = 0; i < std::ssize(views); ++i) {
    if (views[i]->span_length() > 0) extents.emplace_back(views[i]->extent(), i);
  }
  std::ranges::sort(extents, {}, [](const std::pair<Extent, int>& entry) {
    return std::tuple(reinterpret_cast<uintptr_t>(entry.first.space), entry.first.begin,
                      entry.second);
  });
  // The first mention of an array stands for all, so that many of them do not make many pairs.
  absl::InlinedVector<bool, 4> is_repeat(extents.size());
  Aliases aliases;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (is_repeat[i]) continue;
    for (size_t j = i + 1; j < extents.size() && extents[i].first.Overlaps(extents[j].first); ++j) {
      if (is_repeat[j]) continue;
      const auto [earlier, later] = std::minmax(extents[i].second, extents[j].second);
      is_repeat[j] = IsSameArray(*views[earlier], *views[later]);
      aliases.push_back({earlier, later, is_repeat[j]});
    }
  }
  std::ranges::sort(aliases, {},
                    [](const Alias& alias) { return std::pair(alias.later, alias.earlier); });
  return aliases;
}

std::vector<Tensor> AddExternals(Graph& graph, std::span<View* const> views,
                                 std::span<const Alias> aliases) {
  std::vector<Tensor> tensors;
  for (const View* view : views) tensors.push_back(graph.AddExternal(*view));
  for (const Alias& alias : aliases) graph.AddAlias(alias, tensors[alias.later]);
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
