// Instruments a user kernel, under validation, to detect data races and uninitialised reads. Like
// ThreadSanitizer, it keeps shadow memory beside the arrays.
//
//   x[i] = v    =>    stamp the shadow of x[i] with (tick, work-item, site)
//                     report if a conflicting stamp there is unordered with this one
//                     x[i] = v
//
// Workgroups run one after another (checked_dispatch.h), and a logical clock ticks as each begins
// and at each barrier. Accesses by two work-items are unordered if they have the same tick, or
// belong to different workgroups.
#pragma once

#include "core/language/lowering/array.h"

namespace sw::language {

class Shadow {
 public:
  enum class Access : uint8_t { kRead, kWrite, kAtomic };

  // A stamp has the site in its lowest bits, then the work-item's lane, then the tick.
  static constexpr int kLaneShift = 16;
  static constexpr int kTickShift = 32;
  static constexpr uint64_t kFieldMask = 0xFFFF;

  // The shadow memory is several arrays of uint64, called planes. All but the first have an entry
  // for each cell of the shadowed memory: one for the value last written, and two for each Access,
  // with the stamps of the highest and of the lowest lane.
  enum Plane : uint8_t { kState, kValues, kFirstStamps, kPlaneCount = kFirstStamps + 6 };
  // The entries of kState. kFound is the stamp of the first bad access, and kRival that of the one
  // it races with, or 0. The first cell of each region follows.
  enum State : uint8_t { kFirstTick, kLastTick, kFound, kRival, kFirstCells };

  struct Site {
    Location at;
    std::string array;
    Access access;
  };

  // A storage that the kernel writes.
  struct Region {
    int storage;
    uint64_t bytes;
    int cell_bytes;
    bool is_aliased;  // all such regions have cells of one size, and share those where they overlap
  };

  // Construct it before the Context, since it adds storages for the planes to the graph.
  Shadow(Graph& graph, std::span<const Operand> arguments, const Facts& facts);

  void Begin(Context& context);
  void Tick(Context& context) const;
  // Gives the first of the cells for a local array.
  int64_t AddLocalCells(int64_t count) { return std::exchange(local_cells_, local_cells_ + count); }
  // Instruments one access. `allowed` is its predicate and may be absent. Only a write has a value.
  void Note(Context& context, Access access, const Array& element, ir::Value allowed,
            ir::Value value = {});

  const std::array<int, kPlaneCount>& planes() const { return planes_; }
  const std::vector<Region>& regions() const { return regions_; }
  const std::vector<Site>& sites() const { return sites_; }
  int64_t local_cells() const { return local_cells_; }

 private:
  struct Visit {
    Access access;
    bool is_local;
    ir::Value stamp;
    ir::Value value;
  };

  ir::Value Stamp(Context& context, Access access, const Array& element);
  void CheckWritten(Context& context, const Visit& visit, const Array& element) const;
  void CheckCell(Context& context, const Visit& visit, ir::Value cell) const;
  void Report(Context& context, ir::Value is_bad, ir::Value stamp, ir::Value rival) const;
  int Binding(Context& context, int plane) const { return context.writer.Binding(planes_[plane]); }

  std::array<int, kPlaneCount> planes_{};
  std::vector<Region> regions_;

  // Of the current pass.
  std::vector<Site> sites_;
  int64_t local_cells_ = 0;
  ir::Value first_tick_;
  ir::Value tick_;  // a variable
};

}  // namespace sw::language
