// A bounded, thread-safe map from byte strings to values that are costly to make.
//
//   Ref<Plan> plan = cache.GetOrMake<Plan>(key, [&] { return MakePlan(...); });
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "core/base/object.h"

namespace sw {

// Keeps at least the `capacity` most recently used entries, and at most twice as many.
class Cache {
 public:
  explicit Cache(size_t capacity) : capacity_(capacity) {}

  // `make` runs with no lock held, so two threads may both make a value for one key.
  template <typename T, typename Make>
  Ref<T> GetOrMake(std::string_view key, const Make& make) {
    if (Ref<RefCounted> found = Find(key)) return Ref<T>::Adopt(static_cast<T*>(found.Detach()));
    Ref<T> made = make();
    Insert(key, made);
    return made;
  }

  void Clear();

 private:
  struct KeyHash {
    using is_transparent = void;
    size_t operator()(std::string_view key) const;
  };
  using Generation = std::unordered_map<std::string, Ref<RefCounted>, KeyHash, std::equal_to<>>;

  Ref<RefCounted> Find(std::string_view key);
  void Insert(std::string_view key, const Ref<RefCounted>& value);

  const size_t capacity_;
  Generation young_;
  Generation old_;
};

}  // namespace sw
