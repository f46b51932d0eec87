#include "core/base/cache.h"

#include "absl/hash/hash.h"
#include "core/base/platform.h"

namespace sw {
namespace {

// What the list and the index take for an entry, besides its key.
constexpr uint64_t kEntryOverheadBytes = 160;

// One for all caches, so that a fork can take it.
std::mutex& Mutex() {
  static std::mutex& mutex = NewForkSafeMutex();
  return mutex;
}

// The caches that may have entries. Needs the mutex.
std::list<Cache*>& AllCaches() {
  static auto& caches = *new std::list<Cache*>();  // never destroyed, for exit handlers' sake
  return caches;
}

}  // namespace

size_t Cache::KeyHash::operator()(std::string_view key) const { return absl::HashOf(key); }

uint64_t Cache::Entry::CountBytes() const {
  return kEntryOverheadBytes + key.size() + value->bytes();
}

Cache::~Cache() {
  if (is_registered_) Clear();
}

std::vector<Ref<Cached>> Cache::Values() const {
  std::vector<Ref<Cached>> values;
  const std::scoped_lock lock(Mutex());
  values.reserve(entries_.size());
  for (const Entry& entry : entries_) values.push_back(entry.value);
  return values;
}

void Cache::Recount() {
  Entries evicted;
  const std::scoped_lock lock(Mutex());
  uint64_t total = 0;
  for (Entry& entry : entries_) {
    entry.bytes = entry.CountBytes();
    total += entry.bytes;
  }
  bytes_ = total;
  EvictPastLimits(evicted);
}

void Cache::Clear() {
  Entries evicted;
  const std::scoped_lock lock(Mutex());
  decltype(index_)().swap(index_);  // Unlike clear, this frees the buckets.
  evicted.swap(entries_);
  bytes_ = 0;
  if (std::exchange(is_registered_, false)) AllCaches().erase(registration_);
}

void Cache::TrimAll(const Device& device) {
  Entries evicted;
  const std::scoped_lock lock(Mutex());
  for (Cache* cache : AllCaches()) {
    for (auto next = cache->entries_.begin(); next != cache->entries_.end();) {
      const auto entry = next++;
      if (entry->value->trimmed_with() == &device) cache->Evict(entry, evicted);
    }
  }
}

Ref<Cached> Cache::Find(std::string_view key) {
  const std::scoped_lock lock(Mutex());
  // Loops repeat one call, and comparing a key is cheaper than hashing it.
  if (!entries_.empty() && entries_.front().key == key) return entries_.front().value;
  const auto found = index_.find(key);
  if (found == index_.end()) return {};
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->value;
}

void Cache::Insert(std::string_view key, Ref<Cached> value) {
  Entries added;
  Entry& entry = added.emplace_back(Entry{std::string(key), std::move(value)});
  Entries evicted;
  const std::scoped_lock lock(Mutex());
  Register();
  if (!index_.emplace(entry.key, added.begin()).second) return;  // Another thread was first.
  entry.bytes = entry.CountBytes();
  bytes_ += entry.bytes;
  entries_.splice(entries_.begin(), added);
  EvictPastLimits(evicted);
}

void Cache::Evict(Entries::iterator entry, Entries& evicted) {
  index_.erase(entry->key);
  bytes_ -= entry->bytes;
  evicted.splice(evicted.end(), entries_, entry);
}

void Cache::EvictPastLimits(Entries& evicted) {
  while (entries_.size() > 1 &&
         (entries_.size() > limits_.entries || bytes_ - entries_.front().bytes > limits_.bytes)) {
    Evict(std::prev(entries_.end()), evicted);
  }
}

// The constructor does not do this, since it may run under a lock that a fork takes too.
void Cache::Register() {
  if (is_registered_) return;
  registration_ = AllCaches().insert(AllCaches().end(), this);
  is_registered_ = true;
}

}  // namespace sw
