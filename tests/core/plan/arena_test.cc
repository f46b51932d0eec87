// The placement of temporaries, against a check of every pair and the bytes that are alive at once.

#include "core/plan/arena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace sw {
namespace {

using Role = Lifetime::Role;
using Lifetimes = std::vector<Lifetime>;

constexpr ArenaLimits kRoomy = {.alignment = 256, .most_bytes = uint64_t{1} << 60};

size_t LastOf(const Lifetime& lifetime) {
  return lifetime.role == Role::kResult ? SIZE_MAX : lifetime.last;
}

uint64_t TotalBytes(const MemoryLayout& layout) {
  uint64_t total = 0;
  for (const MemoryLayout::Block& block : layout.blocks) total += block.bytes;
  return total;
}

// For temporaries alone. No placement can do with less.
uint64_t MostAlive(const Lifetimes& lifetimes) {
  std::vector<int64_t> changes(std::ranges::max(lifetimes, {}, &Lifetime::last).last + 2);
  for (const Lifetime& lifetime : lifetimes) {
    changes[lifetime.first] += static_cast<int64_t>(lifetime.bytes);
    changes[lifetime.last + 1] -= static_cast<int64_t>(lifetime.bytes);
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

void ExpectFits(const Lifetime& lifetime, const MemoryLayout& layout,
                MemoryLayout::Placement placement, ArenaLimits limits) {
  const MemoryLayout::Block& block = layout.blocks.at(placement.block);
  EXPECT_EQ(placement.offset % limits.alignment, 0);
  EXPECT_LE(placement.offset + lifetime.bytes, block.bytes);
  EXPECT_LE(block.bytes, limits.most_bytes);
  if (lifetime.role == Role::kTemporary) return;
  EXPECT_FALSE(block.is_arena);
  EXPECT_EQ(placement.offset, 0);
  EXPECT_EQ(block.own_bytes, lifetime.bytes);
  EXPECT_LE(block.bytes, std::max(lifetime.bytes, lifetime.lendable_bytes));
}

void ExpectValid(const Lifetimes& lifetimes, ArenaLimits limits) {
  const MemoryLayout layout = PlaceByLifetimes(lifetimes, limits);
  for (size_t i = 0; i < lifetimes.size(); ++i) {
    const auto [block, offset] = layout.placements[i];
    ExpectFits(lifetimes[i], layout, layout.placements[i], limits);
    for (size_t j = 0; j < i; ++j) {
      const MemoryLayout::Placement other = layout.placements[j];
      const bool meet =
          lifetimes[i].first <= LastOf(lifetimes[j]) && lifetimes[j].first <= LastOf(lifetimes[i]);
      const bool overlap = block == other.block && offset < other.offset + lifetimes[j].bytes &&
                           other.offset < offset + lifetimes[i].bytes;
      ASSERT_FALSE(meet && overlap) << i << " and " << j;
    }
  }
}

// Most live briefly, and a few for long.
Lifetimes RandomTemporaries(std::mt19937_64& random, size_t count) {
  Lifetimes lifetimes;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = random() % count;
    const size_t length = random() % 8 == 0 ? random() % count : random() % 4;
    lifetimes.push_back(
        {random() % (uint64_t{1} << (10 + (random() % 11))), first, first + length});
  }
  return lifetimes;
}

TEST(Arena, NeverOverlapsWhatIsAliveTogether) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests are seeded
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    Lifetimes lifetimes = RandomTemporaries(random, 1 + (random() % 100));
    for (Lifetime& lifetime : lifetimes) {
      if (random() % 10 == 0) {
        lifetime.role = Role::kResult;
        lifetime.lendable_bytes = lifetime.bytes + (random() % 4096);
      } else if (random() % 10 == 0) {
        lifetime.role = Role::kIsolated;
        lifetime.bytes = 1000 * (random() % 3);
      }
    }
    ExpectValid(lifetimes, kRoomy);
    ExpectValid(lifetimes, {.alignment = 4096, .most_bytes = (1 << 20) + 4096});
  }
}

TEST(Arena, WastesLittle) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): tests are seeded
  double total = 0;
  double least = 0;
  for (int round = 0; round < 100; ++round) {
    const Lifetimes lifetimes = RandomTemporaries(random, 200);
    total += static_cast<double>(TotalBytes(PlaceByLifetimes(lifetimes, kRoomy)));
    least += static_cast<double>(MostAlive(lifetimes));
  }
  EXPECT_LT(total / least, 1.15);
}

TEST(Arena, AChainNeedsRoomForTwoWhetherItGrowsOrShrinks) {
  constexpr size_t kSteps = 50'000;
  for (const bool grows : {false, true}) {
    Lifetimes lifetimes;
    for (size_t i = 0; i < kSteps; ++i) {
      lifetimes.push_back({256 * (grows ? i + 1 : kSteps - i), i, i + 1});
    }
    EXPECT_EQ(TotalBytes(PlaceByLifetimes(lifetimes, kRoomy)), MostAlive(lifetimes));
  }
}

// Comparing each with all that it meets would take minutes.
TEST(Arena, PlacesManyThatAreAllAliveTogether) {
  constexpr size_t kCount = 100'000;
  Lifetimes lifetimes;
  for (size_t i = 0; i < kCount; ++i) lifetimes.push_back({256 * (1 + (i % 97)), i, kCount + i});
  EXPECT_EQ(TotalBytes(PlaceByLifetimes(lifetimes, kRoomy)), MostAlive(lifetimes));
}

TEST(Arena, TemporariesBorrowTheBlockOfALaterResult) {
  const Lifetimes lifetimes = {
      {512, 0, 1}, {256, 0, 1}, {256, 1, 2}, {1000, 2, 2, Role::kResult, /*lendable_bytes=*/1024}};
  ExpectValid(lifetimes, kRoomy);
  EXPECT_EQ(TotalBytes(PlaceByLifetimes(lifetimes, kRoomy)), 1000 + 256);
}

}  // namespace
}  // namespace sw
