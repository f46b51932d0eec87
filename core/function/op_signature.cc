#include "core/function/op_signature.h"

#include <bit>

#include "core/device/device.h"
#include "core/function/parsed_call.h"

namespace sw {
namespace {

// No parameter takes lists that nest deeper.
constexpr int kDeepestList = 2;

}  // namespace

OpSignature::OpSignature(const Op& op, const Call& call) : device(call.queue) {
  if (call.arguments.size() > op.parameters.size()) CheckArgumentCount(op, call.arguments);
  key.AddPointer(&op);
  for (size_t i = 0; i < op.parameters.size(); ++i) {
    i < call.arguments.size() ? AddArgument(op.parameters[i].type, call.arguments[i])
                              : key.Add(SW_KIND_NULL);
  }
  key.Add(std::ssize(call.destinations));
  for (size_t i = 0; i < call.destinations.size(); ++i) {
    View* view = call.destination(i);
    view != nullptr ? AddArray(*view) : key.Add(SW_KIND_NULL);
  }
  for (const View* view : arrays) device.Require(view->device());
  if (op.kind == Op::Kind::kInPlace || !call.destinations.empty()) aliases = FindAliases(arrays);
  key.Add(aliases);
}

inline void OpSignature::AddArgument(sw_parameter_type type, const Slot& slot) {
  if (View* view = ObjectIn<View>(slot)) {
    AddArray(*view);
  } else if (type == SW_PARAMETER_OPERAND && std::holds_alternative<double>(slot)) {
    key.Add(SW_KIND_FLOAT64);
    floats.push_back(std::get<double>(slot));
  } else if (Device* named = type == SW_PARAMETER_DEVICE ? DeviceIn(slot) : nullptr) {
    key.Add(SW_KIND_NULL);  // Each device has a cache of its own.
    device.Require(*named);
  } else {
    AddSlot(slot, 0);
  }
}

void OpSignature::AddSlot(const Slot& slot, int depth) {
  const sw_kind kind = KindOf(slot);
  if (kind == SW_KIND_VIEW) return AddArray(*ObjectIn<View>(slot));
  key.Add(kind);
  switch (kind) {
    case SW_KIND_BOOL: return key.Add(std::get<bool>(slot) ? 1 : 0);
    case SW_KIND_INT64: return key.Add(std::get<int64_t>(slot));
    case SW_KIND_UINT64: return key.Add(static_cast<int64_t>(std::get<uint64_t>(slot)));
    case SW_KIND_FLOAT64: return key.Add(std::bit_cast<int64_t>(std::get<double>(slot)));
    case SW_KIND_COMPLEX: return key.Add(std::get<Complex>(slot));
    case SW_KIND_STRING: return key.Add(std::get<std::string>(slot));
    case SW_KIND_DTYPE: return key.Add(static_cast<int64_t>(std::get<DType>(slot)));
    default: break;
  }
  const List* list = depth < kDeepestList ? ObjectIn<List>(slot) : nullptr;
  if (list == nullptr) return;
  key.Add(list->size());
  for (const Slot& item : list->slots()) AddSlot(item, depth + 1);
}

[[gnu::flatten]] void OpSignature::AddArray(View& view) {
  if (view.is_placeholder()) CheckConcrete(view);
  arrays.push_back(&view);
  key.Add(SW_KIND_VIEW);
  key.AddType(view);
  key.AddLayout(view);
}

}  // namespace sw
