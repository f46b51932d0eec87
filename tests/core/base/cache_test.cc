// What a cache evicts, and when.

#include "core/base/cache.h"

#include <gtest/gtest.h>

namespace sw {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

struct Value : Cached {
  explicit Value(uint64_t mebibytes) : mebibytes(mebibytes) {}
  uint64_t bytes() const override { return mebibytes * kMebibyte; }
  const Device* trimmed_with() const override { return nullptr; }

  uint64_t mebibytes;
};

// Uses each letter as a key, and returns those whose values had to be made.
std::string Misses(Cache& cache, std::string_view keys, uint64_t mebibytes = 1) {
  std::string misses;
  for (const char key : keys) {
    cache.GetOrMake<Value>({&key, 1}, [&] {
      misses += key;
      return MakeRef<Value>(mebibytes);
    });
  }
  return misses;
}

TEST(Cache, EvictsTheLeastRecentlyUsedPastEitherLimit) {
  Cache by_count({.entries = 3, .bytes = 100 * kMebibyte});
  EXPECT_EQ(Misses(by_count, "abcadacb"), "abcdb");
  Cache by_bytes({.entries = 100, .bytes = 5 * kMebibyte});
  EXPECT_EQ(Misses(by_bytes, "abcadacb", 2), "abcdb");
  EXPECT_EQ(by_bytes.bytes() / kMebibyte, 6);
}

TEST(Cache, KeepsAnOversizedValueUntilTheNextComes) {
  Cache cache({.entries = 100, .bytes = 5 * kMebibyte});
  EXPECT_EQ(Misses(cache, "aaa", 50), "a");
  EXPECT_EQ(Misses(cache, "b"), "b");
  EXPECT_EQ(cache.bytes() / kMebibyte, 1);
}

TEST(Cache, CountsItsKeys) {
  Cache cache({.entries = 100, .bytes = 5 * kMebibyte});
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    cache.GetOrMake<Value>(std::string(2 * kMebibyte, letter), [] { return MakeRef<Value>(0); });
  }
  EXPECT_EQ(cache.Values().size(), 3);
}

TEST(Cache, EvictsAValueThatHasGrown) {
  Cache cache({.entries = 100, .bytes = 5 * kMebibyte});
  EXPECT_EQ(Misses(cache, "abc"), "abc");
  static_cast<Value&>(*cache.Values().back()).mebibytes = 10;
  cache.Recount();
  EXPECT_EQ(Misses(cache, "bca"), "a");
}

}  // namespace
}  // namespace sw
