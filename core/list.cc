#include "core/list.h"

#include "absl/container/flat_hash_set.h"
#include "core/base/error.h"

namespace sw {

// Nested lists are taken apart in a loop, so that depth costs neither stack nor memory.
List::~List() {
  List* dying = nullptr;
  const auto empty = [&dying](List& list) {
    for (Slot& slot : list.slots_) {
      List* child = ObjectIn<List>(slot);
      if (child == nullptr) continue;
      --child->holders_;
      if (!std::get_if<Ref<Object>>(&slot)->Detach()->ReleaseUnlessLast()) {
        child->next_to_drop_ = std::exchange(dying, child);
      }
    }
    list.slots_.clear();
  };
  empty(*this);
  while (dying != nullptr) {
    List* list = std::exchange(dying, dying->next_to_drop_);
    empty(*list);
    delete list;
  }
}

const Slot& List::At(int64_t index) const {
  if (index < 0 || index >= size()) {
    Fail(SW_OUT_OF_RANGE, "index ", index, " is out of range for a list of size ", size());
  }
  return slots_[index];
}

const Slot& List::At(int64_t index, sw_kind kind) const {
  const Slot& slot = At(index);
  if (KindOf(slot) != kind) {
    Fail(SW_WRONG_TYPE, "slot ", index, " holds ", DescribeKind(KindOf(slot)), ", not ",
         DescribeKind(kind));
  }
  return slot;
}

void List::Set(int64_t index, Slot slot) {
  if (index != SW_APPEND) At(index);
  List* child = ObjectIn<List>(slot);
  if (child != nullptr && IsWithin(*child)) Fail(SW_INVALID_ARGUMENT, "a list cannot hold itself");
  Slot& target = index == SW_APPEND ? slots_.emplace_back() : slots_[index];
  if (child != nullptr) ++child->holders_;
  target.swap(slot);
  Drop(std::move(slot));
}

void List::Resize(int64_t size) {
  if (size < 0) Fail(SW_INVALID_ARGUMENT, "a list cannot have size ", size);
  // One slot at a time, so that a deleter finds the list in order.
  while (this->size() > size) {
    Slot last = std::move(slots_.back());
    slots_.pop_back();
    Drop(std::move(last));
  }
  slots_.resize(size);
}

bool List::IsWithin(const List& other) const {
  if (&other == this) return true;
  // This keeps building a deep nest from the inside out linear.
  if (holders_ == 0) return false;
  absl::flat_hash_set<const List*> seen;
  std::vector<const List*> pending = {&other};
  while (!pending.empty()) {
    const List* list = pending.back();
    pending.pop_back();
    for (const Slot& slot : list->slots_) {
      const List* child = ObjectIn<List>(slot);
      if (child == this) return true;
      if (child != nullptr && seen.insert(child).second) pending.push_back(child);
    }
  }
  return false;
}

void List::Drop(Slot slot) {
  if (List* child = ObjectIn<List>(slot)) --child->holders_;
  slot = {};
}

}  // namespace sw
