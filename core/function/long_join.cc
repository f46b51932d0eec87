#include "core/function/long_join.h"

#include <algorithm>

namespace sw {
namespace {

constexpr size_t kLargestGroup = 4096;
// Groups cost a second copy of the elements, which for larger pieces outweighs the plan.
constexpr int64_t kMostPieceBytes = 1024;

// Whether they are tiny and sure to fit together. Promotion depends on the order of the dtypes, so
// there must be only one.
bool AreAlike(std::span<const Slot> pieces, bool allows_ragged_vectors) {
  const View* first = ObjectIn<View>(pieces[0]);
  return std::ranges::all_of(pieces, [&](const Slot& slot) {
    const View* piece = ObjectIn<View>(slot);
    if (piece == nullptr || piece->dtype() != first->dtype()) return false;
    const Layout& layout = piece->layout();
    const bool are_vectors = layout.rank() == 1 && first->layout().rank() == 1;
    return layout.count() <= kMostPieceBytes / ItemSize(piece->dtype()) &&
           (layout.shape == first->layout().shape || (allows_ragged_vectors && are_vectors));
  });
}

// Calls the op on other pieces, with the rest of the arguments as they are.
Ref<View> Join(std::string_view op, const Call& call, std::span<const Slot> pieces) {
  Ref<List> list = MakeRef<List>();
  for (const Slot& piece : pieces) list->Append(piece);
  std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
  arguments[0] = Ref<Object>(std::move(list));
  return RunOp(op, {call.queue, arguments});
}

}  // namespace

Ref<View> JoinInGroups(const Op& op, const Call& call) {
  const List* list = call.arguments.empty() ? nullptr : ObjectIn<List>(call.arguments[0]);
  if (list == nullptr || list->slots().size() <= kLargestGroup || !call.destinations.empty()) {
    return {};
  }
  const std::string_view name = op.name;
  std::span<const Slot> rest = list->slots();
  if ((name != "concat" && name != "stack") || !AreAlike(rest, name == "concat")) return {};
  // The groups are even, since a stack of one piece could have its axes in another order.
  std::vector<Slot> parts;
  for (size_t left = (rest.size() + kLargestGroup - 1) / kLargestGroup; left > 0; --left) {
    const size_t size = rest.size() / left;
    parts.emplace_back(Ref<Object>(Join(name, call, rest.first(size))));
    rest = rest.subspan(size);
  }
  return Join("concat", call, parts);
}

}  // namespace sw
