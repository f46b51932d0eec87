#include "core/device/wrapped_uses.h"

#include <algorithm>
#include <ranges>

#include "core/device/stream.h"

namespace sw {
namespace {

Extent AllOf(const Allocation& memory) { return memory.ExtentOf(0, memory.size()); }

// The parts of a native buffer share one history already.
bool WrapsAddresses(const Allocation& memory) {
  return memory.is_foreign() && AllOf(memory).space == nullptr;
}

}  // namespace

void WrappedUses::Reserve(const Allocation& memory, Stream& stream) {
  if (WrapsAddresses(memory) && Find(memory, stream) == nullptr) {
    entries_.push_back({AllOf(memory), {&stream}});
  }
}

Allocation::Use* WrappedUses::Find(const Allocation& memory, const Stream& stream) {
  if (!WrapsAddresses(memory)) return nullptr;
  const Extent extent = AllOf(memory);
  for (Entry& entry : std::views::reverse(entries_)) {
    if (entry.extent == extent && entry.use.stream == &stream) return &entry.use;
  }
  return nullptr;
}

void WrappedUses::PassOverlapping(Allocation& memory) {
  std::erase_if(entries_, [](const Entry& entry) {
    return entry.use.last_use <= entry.use.stream->completed();
  });
  const Extent extent = AllOf(memory);
  auto& uses = memory.history().uses;
  for (const auto& [theirs, use] : entries_) {
    if (!theirs.Overlaps(extent)) continue;
    auto* own = std::ranges::find(uses, use.stream, &Allocation::Use::stream);
    if (own == uses.end()) own = &uses.emplace_back(use);
    own->last_use = std::max(own->last_use, use.last_use);
    own->last_write = std::max(own->last_write, use.last_write);
  }
}

}  // namespace sw
