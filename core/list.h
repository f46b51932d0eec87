// The variant list: a growable sequence of typed slots that cannot come to hold itself.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/base/dtype.h"
#include "core/base/object.h"
#include "stridewise/list.h"

namespace sw {

// Up to the last, the alternatives are in the order of the SW_KIND_ constants. A Ref is never null.
using Slot = std::variant<std::monostate, bool, int64_t, uint64_t, double, Complex, std::string,
                          DType, Ref<Object>>;

inline sw_kind KindOf(const Slot& slot) {
  const auto* object = std::get_if<Ref<Object>>(&slot);
  return object != nullptr ? (*object)->kind() : static_cast<sw_kind>(slot.index());
}

// Null unless the slot holds a T.
template <typename T>
T* ObjectIn(const Slot& slot) {
  const auto* object = std::get_if<Ref<Object>>(&slot);
  if (object == nullptr || (*object)->kind() != T::kKind) return nullptr;
  return static_cast<T*>(object->get());
}

class List : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_LIST;

  List() : Object(kKind) {}
  ~List() override;

  std::string Details() const override;

  const std::vector<Slot>& slots() const { return slots_; }
  int64_t size() const { return static_cast<int64_t>(slots_.size()); }

  const Slot& At(int64_t index) const;
  // Fails unless the slot is of that kind.
  const Slot& At(int64_t index, sw_kind kind) const;

  void Set(int64_t index, Slot slot);
  void Append(Slot slot) { Set(SW_APPEND, std::move(slot)); }
  // Quicker than Append, for a number or an object that is no list.
  template <typename T>
  void AppendLeaf(T value) {
    slots_.emplace_back(std::in_place_type<T>, std::move(value));
  }
  void Resize(int64_t size);
  // Afterwards, appending up to that size cannot fail for want of memory.
  void Reserve(size_t size) { slots_.reserve(size); }

 private:
  bool IsWithin(const List& other) const;
  static void Drop(Slot slot);

  std::vector<Slot> slots_;
  std::atomic<int64_t> holders_ = 0;  // how many slots of lists refer to this one
  List* next_to_drop_ = nullptr;
};

}  // namespace sw
