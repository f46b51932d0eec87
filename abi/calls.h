// The lists of the entry points that call a function or a callback.
#pragma once

#include "abi/boundary.h"
#include "core/base/findings.h"
#include "core/plan/plan.h"

namespace sw::abi {

// A null list is empty.
inline std::span<const Slot> GetSlots(const sw_list* list, const char* name) {
  if (list == nullptr) return {};
  return Get<List>(list, name).slots();
}

// Replaces the contents of `results`, if there is such a list, with what `call` returns.
template <typename Call>
void CallInto(sw_list* results, const Call& call) {
  List* list = GetOptional<List>(results, "results");
  validation::Findings findings;
  Results values = call();
  findings.Throw();
  if (list == nullptr) return;
  list->Reserve(values.size());
  list->Resize(0);
  for (Slot& value : values) {
    ObjectIn<View>(value) != nullptr ? list->AppendLeaf(std::get<Ref<Object>>(std::move(value)))
                                     : list->Append(std::move(value));
  }
}

}  // namespace sw::abi
