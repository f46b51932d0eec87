#include "core/base/cache.h"

#include "absl/hash/hash.h"
#include "core/base/platform.h"

namespace sw {
namespace {

// One for all caches, so that a fork can take it.
std::mutex& Mutex() {
  static std::mutex& mutex = NewForkSafeMutex();
  return mutex;
}

}  // namespace

size_t Cache::KeyHash::operator()(std::string_view key) const { return absl::HashOf(key); }

void Cache::Clear() {
  Generation young;  // Both outlive the lock, as in Insert.
  Generation old;
  const std::scoped_lock lock(Mutex());
  young.swap(young_);
  old.swap(old_);
}

Ref<RefCounted> Cache::Find(std::string_view key) {
  std::unique_lock lock(Mutex());
  if (const auto entry = young_.find(key); entry != young_.end()) return entry->second;
  const auto entry = old_.find(key);
  if (entry == old_.end()) return {};
  Ref<RefCounted> value = entry->second;
  lock.unlock();
  Insert(key, value);
  return value;
}

void Cache::Insert(std::string_view key, const Ref<RefCounted>& value) {
  Generation evicted;  // Outlives the lock: destroying a value may call a user's deleter.
  const std::scoped_lock lock(Mutex());
  if (young_.size() >= capacity_) evicted = std::exchange(old_, std::exchange(young_, {}));
  young_.emplace(key, value);
}

}  // namespace sw
