#include "core/function/captures.h"

#include <tuple>

#include "core/base/hash_tables.h"

namespace sw {
namespace {

// For each buffer, how many of its views only the programs refer to.
HashMap<const Buffer*, int64_t> CountPrivateViews(
    std::span<const program::Program* const> programs) {
  HashMap<const View*, int64_t> captures;
  HashMap<const Buffer*, int64_t> private_views;
  for (const program::Program* each : programs) {
    for (const program::Capture& capture : each->captured) {
      const View& view = *capture.view;
      if (++captures[&view] == view.reference_count()) ++private_views[&view.buffer()];
    }
  }
  return private_views;
}

}  // namespace

std::vector<uint64_t> BytesKeptAlive(std::span<const program::Program* const> programs) {
  const HashMap<const Buffer*, int64_t> private_views = CountPrivateViews(programs);
  std::vector<uint64_t> bytes(programs.size());
  if (private_views.empty()) return bytes;
  // Each import of the same host memory has a buffer of its own, so memory is known by its extent.
  HashSet<std::tuple<const void*, uint64_t, uint64_t>> counted;
  for (size_t i = 0; i < programs.size(); ++i) {
    for (const program::Capture& capture : programs[i]->captured) {
      const Buffer& buffer = capture.view->buffer();
      const auto found = private_views.find(&buffer);
      if (found == private_views.end() || found->second < buffer.reference_count()) continue;
      const Extent extent = buffer.ExtentOf(0, buffer.size());
      if (counted.emplace(extent.space, extent.begin, extent.end).second) bytes[i] += buffer.size();
    }
  }
  return bytes;
}

}  // namespace sw
