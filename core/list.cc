#include "core/list.h"

#include <optional>
#include <set>

#include "core/base/error.h"
#include "core/base/hash_tables.h"
#include "core/base/platform.h"

namespace sw {
namespace {

using Edges = std::multiset<std::pair<const List*, const List*>>;

// Which lists hold which, in both directions. It is apart from the lists and under one lock, so
// that two threads cannot each add half of a cycle, and a search reads no slot that may change.
struct Nesting {
  void Add(const List* parent, const List* child) {
    const auto added = down.emplace(parent, child);
    try {
      up.emplace(child, parent);
    } catch (...) {
      down.erase(added);
      throw;
    }
  }

  void Remove(const List* parent, const List* child) {
    const std::scoped_lock lock(mutex);
    down.erase(down.find({parent, child}));
    up.erase(up.find({child, parent}));
  }

  std::mutex& mutex = NewForkSafeMutex();
  Edges down;
  Edges up;
};

Nesting& TheNesting() {
  static auto* const nesting = new Nesting();
  return *nesting;
}

// Nothing if the answer takes more than `steps` edges.
std::optional<bool> Leads(const Edges& edges, const List* from, const List* to, int64_t steps) {
  HashSet<const List*> seen;
  std::vector<const List*> pending = {from};
  while (!pending.empty()) {
    const List* list = pending.back();
    pending.pop_back();
    for (auto edge = edges.lower_bound({list, nullptr}); edge != edges.end() && edge->first == list;
         ++edge) {
      if (edge->second == to) return true;
      if (--steps < 0) return std::nullopt;
      if (seen.insert(edge->second).second) pending.push_back(edge->second);
    }
  }
  return false;
}

}  // namespace

// Nested lists are taken apart in a loop, so that depth costs neither stack nor memory.
List::~List() {
  List* dying = nullptr;
  const auto empty = [&dying](List& list) {
    for (Slot& slot : list.slots_) {
      List* child = ObjectIn<List>(slot);
      if (child == nullptr) continue;
      TheNesting().Remove(&list, child);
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

std::string List::Details() const { return absl::StrCat(" of ", size(), " slots"); }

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
  List* child = ObjectIn<List>(slot);
  if (index == SW_APPEND && child == nullptr) {
    slots_.push_back(std::move(slot));
    return;
  }
  if (index != SW_APPEND) At(index);
  if (child != nullptr) {
    // Nothing may fail once the edge is there.
    if (index == SW_APPEND && slots_.size() == slots_.capacity()) Reserve((2 * slots_.size()) + 1);
    const std::scoped_lock lock(TheNesting().mutex);
    if (IsWithin(*child)) Fail(SW_INVALID_ARGUMENT, "a list cannot hold itself");
    TheNesting().Add(this, child);
    ++child->holders_;
  }
  Slot& target = index == SW_APPEND ? slots_.emplace_back() : slots_[index];
  target.swap(slot);
  if (const List* old = ObjectIn<List>(slot)) TheNesting().Remove(this, old);
  Drop(std::move(slot));
}

[[gnu::flatten]] void List::Resize(int64_t size) {
  if (size < 0) Fail(SW_INVALID_ARGUMENT, "a list cannot have size ", size);
  // One slot at a time, so that a deleter finds the list in order.
  while (this->size() > size) {
    auto* object = std::get_if<Ref<Object>>(&slots_.back());
    List* child = ObjectIn<List>(slots_.back());
    const Ref<Object> last = object != nullptr ? std::move(*object) : Ref<Object>();
    slots_.pop_back();
    if (child != nullptr) {
      TheNesting().Remove(this, child);
      --child->holders_;
    }
  }
  if (this->size() < size) slots_.resize(size);
}

// Searches up and down by turns, so the cost is that of the smaller side.
bool List::IsWithin(const List& other) const {
  if (&other == this) return true;
  if (holders_ == 0) return false;
  for (int64_t steps = 4;; steps *= 2) {
    if (const auto found = Leads(TheNesting().down, &other, this, steps)) return *found;
    if (const auto found = Leads(TheNesting().up, this, &other, steps)) return *found;
  }
}

void List::Drop(Slot slot) {
  if (List* child = ObjectIn<List>(slot)) --child->holders_;
  slot = {};
}

}  // namespace sw
