// A thread-safe map from byte strings to values that are costly to make, which evicts the least
// recently used to stay within a number of entries and of bytes.
//
//   Cache plans{{.entries = 256, .bytes = 32 << 20}};
//   Ref<Plan> plan = plans.GetOrMake<Plan>(key, [&] { return MakePlan(...); });
#pragma once

#include <atomic>
#include <cfenv>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/object.h"

namespace sw {

class Device;

// While one exists, the thread rounds to nearest and keeps subnormals. What is cached outlives the
// caller's own modes, so the constants in it must not depend on them.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

// A value of a cache. The cache calls these with its lock held, so they take no lock themselves.
class Cached : public RefCounted {
 public:
  // An estimate of the memory that destroying the value would free.
  virtual uint64_t bytes() const = 0;
  // The device whose trim drops the value, or null if it is too slow to make again for that.
  virtual const Device* trimmed_with() const = 0;
};

class Cache {
 public:
  struct Limits {
    size_t entries;
    // The most recently used entry is not counted, so that even a larger one is made only once.
    uint64_t bytes;
  };

  explicit Cache(Limits limits) : limits_(limits) {}
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  // Null if there is none.
  template <typename T>
  Ref<T> Get(std::string_view key) {
    return Ref<T>::Adopt(static_cast<T*>(Find(key).Detach()));
  }
  void Insert(std::string_view key, Ref<Cached> value);

  // `make` runs with no lock held, so two threads may both make a value for one key.
  template <typename T, typename Make>
  Ref<T> GetOrMake(std::string_view key, const Make& make) {
    if (Ref<T> found = Get<T>(key)) return found;
    const DefaultFloatEnvironment environment;
    Ref<T> made = make();
    Insert(key, made);
    return made;
  }

  // The sum over the entries, with their keys. Takes no lock.
  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  // The most recently used comes first.
  std::vector<Ref<Cached>> Values() const;
  // Asks each value for its bytes again, and evicts what no longer fits.
  void Recount();
  void Clear();

  // Drops the values that are trimmed with the device from every cache in the process.
  static void TrimAll(const Device& device);

 private:
  struct Entry {
    uint64_t CountBytes() const;

    std::string key;
    Ref<Cached> value;
    uint64_t bytes = 0;
  };
  using Entries = std::list<Entry>;
  struct KeyHash {
    size_t operator()(std::string_view key) const;
  };

  Ref<Cached> Find(std::string_view key);

  // These need the lock. `evicted` must outlive it, since destroying a value may call a user's
  // deleter.
  void Evict(Entries::iterator entry, Entries& evicted);
  void EvictPastLimits(Entries& evicted);
  void Register();

  const Limits limits_;
  Entries entries_;  // the most recently used first
  std::unordered_map<std::string_view, Entries::iterator, KeyHash> index_;
  std::atomic<uint64_t> bytes_ = 0;
  std::list<Cache*>::iterator registration_;
  bool is_registered_ = false;
};

}  // namespace sw
