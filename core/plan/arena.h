// Places the storages of a plan in memory by their lifetimes, as a register allocator would.
//
// Temporaries lie at offsets in one arena, where those that are never alive together overlap. A
// result has a block of its own, which temporaries borrow before it is first written.
//
//   launch    0    1    2    3
//   arena     [ a     ] [ c     ]
//   result         [ b     ][ result ...
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sw {

struct Lifetime {
  enum class Role : uint8_t {
    kTemporary,
    // A temporary that needs a block of exactly its size, for validation's guard bytes. Only
    // isolated temporaries of that size reuse the block.
    kIsolated,
    kResult,  // begins a block, and outlives the plan
  };

  uint64_t bytes;
  // The launches that use it first and last. A result's last does not matter.
  size_t first;
  size_t last;
  Role role = Role::kTemporary;
  uint64_t lendable_bytes = 0;  // how much of a result's block temporaries may use
};

struct ArenaLimits {
  uint64_t alignment;   // of each offset
  uint64_t most_bytes;  // past this size a further arena begins
};

struct MemoryLayout {
  struct Block {
    uint64_t bytes;
    uint64_t own_bytes;  // of the result or isolated temporary that it is for
    bool is_arena;
  };
  struct Placement {
    int block;
    uint64_t offset;
  };

  std::vector<Block> blocks;          // those of the results come first
  std::vector<Placement> placements;  // one for each lifetime
};

// Takes time in proportion to n log n.
MemoryLayout PlaceByLifetimes(std::span<const Lifetime> lifetimes, ArenaLimits limits);

}  // namespace sw
