#include "core/algorithms/scan/loops.h"

#include <algorithm>
#include <array>
#include <complex>
#include <type_traits>

#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/scan/loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::HWY_NAMESPACE {
namespace {

struct Add {
  template <typename T>
  static T Of(T a, T b) {
    return a + b;
  }
};

struct Multiply {
  template <typename T>
  static T Of(T a, T b) {
    return a * b;
  }
  // As kernels multiply, without C's recovery of infinities.
  template <typename T>
  static std::complex<T> Of(std::complex<T> a, std::complex<T> b) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  }
};

enum Binding : uint8_t { kX, kResult, kCarries, kStarts };

template <typename T, typename Total>
struct Tile {
  int64_t length;
  int64_t columns;
  const T* x;
  const uint8_t* starts = nullptr;
  const Total* carries = nullptr;
  // One of these is set.
  T* results = nullptr;
  Total* totals = nullptr;
};

// Goes on from `total` through whole blocks of four elements, and returns the last total. Only one
// addition for each block depends on the block before. This is Sklansky's scan, which keeps a
// running sum from falling where the elements are not negative:
//
//   total + [a, a + b, (a + b) + c, (a + b) + (c + d)]
template <typename T, typename Total>
Total AddInBlocks(const T* x, T* results, int64_t count, Total total) {
#if HWY_MAX_BYTES >= 32
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::FixedTag<Total, 4> kTotals;
  constexpr hn::Rebind<T, decltype(kTotals)> kElements;
  auto carry = hn::Set(kTotals, total);
  for (int64_t i = 0; i < count; i += 4) {
    hn::Vec<decltype(kTotals)> sums;
    if constexpr (std::is_same_v<T, Total>) {
      sums = hn::LoadU(kElements, x + i);
    } else {
      sums = hn::PromoteTo(kTotals, hn::LoadU(kElements, x + i));
    }
    sums = hn::OddEven(hn::Add(hn::DupEven(sums), sums), sums);
    sums = hn::ConcatUpperLower(kTotals, hn::Add(hn::BroadcastLane<1>(sums), sums), sums);
    if constexpr (std::is_same_v<T, Total>) {
      hn::StoreU(hn::Add(carry, sums), kElements, results + i);
    } else {
      hn::StoreU(hn::DemoteTo(kElements, hn::Add(carry, sums)), kElements, results + i);
    }
    carry = hn::Add(carry, hn::BroadcastLane<3>(sums));
  }
  return hn::GetLane(carry);
#else
  for (int64_t i = 0; i < count; i += 4) {
    const Total pair = Total{x[i]} + x[i + 1];
    const std::array<Total, 4> sums = {x[i], pair, pair + x[i + 2],
                                       pair + (Total{x[i + 2]} + x[i + 3])};
    for (int j = 0; j < 4; ++j) results[i + j] = static_cast<T>(total + sums[j]);
    total += sums[3];
  }
  return total;
#endif
}

template <typename Combine, typename T, typename Total>
HWY_INLINE Total CombineInTurn(const T* x, T* results, int64_t count, Total total) {
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; ++i) {
    total = Combine::Of(total, Total{x[i]});
    results[i] = static_cast<T>(total);
  }
  return total;
}

template <typename Combine, typename T, typename Total>
HWY_INLINE void ScanLine(const Tile<T, Total> tile) {
  const bool is_first = tile.carries == nullptr;
  Total total = is_first ? Total{tile.x[0]} : *tile.carries;
  if (is_first) tile.results[0] = tile.x[0];
  int64_t done = is_first ? 1 : 0;
  if constexpr (std::is_same_v<Combine, Add>) {
    if (tile.length > kShortScanTile) {
      const int64_t head = is_first ? kShortScanTile : 0;
      total = CombineInTurn<Add>(tile.x + done, tile.results + done, head - done, total);
      done = tile.length / 4 * 4;
      total = AddInBlocks(tile.x + head, tile.results + head, done - head, total);
    }
  }
  CombineInTurn<Combine>(tile.x + done, tile.results + done, tile.length - done, total);
}

// Of a whole tile. Several chains hide the latency of each step.
template <typename Combine, typename T, typename Total>
void TotalLine(const Tile<T, Total> tile) {
  constexpr int kChains = 16;
  std::array<Total, kChains> chains;
  std::copy_n(tile.x, kChains, chains.begin());
  for (int64_t i = kChains; i < tile.length; i += kChains) {
    HWY_UNROLL(16)
    for (int j = 0; j < kChains; ++j) chains[j] = Combine::Of(chains[j], Total{tile.x[i + j]});
  }
  for (int j = 1; j < kChains; ++j) chains[0] = Combine::Of(chains[0], chains[j]);
  *tile.totals = chains[0];
}

// With a number of columns that is known here, their totals stay in registers.
template <typename Combine, int64_t kColumns, typename T, typename Total>
HWY_FLATTEN void ScanColumnsOf(const HostScanTiles& job, const Tile<T, Total> tile) {
  const int64_t columns = kColumns != 0 ? kColumns : tile.columns;
  const int64_t inner = job.extents.inner;
  const int64_t starts_stride = job.starts_stride;
  std::array<Total, kColumns != 0 ? kColumns : kHostScanColumns> totals = {};
  const auto for_each_column = [&](const auto& step) HWY_ATTR {
    HWY_UNROLL(4)
    for (int64_t j = 0; j < columns; ++j) step(j);
  };
  if (tile.carries != nullptr) for_each_column([&](int64_t j) { totals[j] = tile.carries[j]; });
  const auto take_row = [&](int64_t i, bool is_fresh, bool gives_results) HWY_ATTR {
    const T* x = tile.x + (i * inner);
    if (is_fresh) {
      for_each_column([&](int64_t j) { totals[j] = x[j]; });
    } else {
      for_each_column([&](int64_t j) { totals[j] = Combine::Of(totals[j], Total{x[j]}); });
    }
    if (!gives_results) return;
    T* results = tile.results + (i * inner);
    for_each_column([&](int64_t j) { results[j] = static_cast<T>(totals[j]); });
  };
  const bool has_results = tile.results != nullptr;
  const auto starts_at = [&](int64_t i) { return tile.starts[i * starts_stride] != 0; };
  take_row(0, tile.carries == nullptr || (tile.starts != nullptr && starts_at(0)), has_results);
  // Each case has a loop of its own, since branches would cost a short row more than its sums.
  if (tile.starts != nullptr) {
    for (int64_t i = 1; i < tile.length; ++i) take_row(i, starts_at(i), has_results);
  } else if (has_results) {
    for (int64_t i = 1; i < tile.length; ++i) take_row(i, false, true);
  } else {
    for (int64_t i = 1; i < tile.length; ++i) take_row(i, false, false);
  }
  if (tile.totals != nullptr) for_each_column([&](int64_t j) { tile.totals[j] = totals[j]; });
}

template <typename Combine, typename T, typename Total>
void ScanColumns(const HostScanTiles& job, const Tile<T, Total> tile) {
  switch (tile.columns) {
    case 2: return ScanColumnsOf<Combine, 2>(job, tile);
    case 3: return ScanColumnsOf<Combine, 3>(job, tile);
    case 4: return ScanColumnsOf<Combine, 4>(job, tile);
    default: return ScanColumnsOf<Combine, 0>(job, tile);
  }
}

// Only a product has tiles of any length. Each stretch of one goes on from the results before it.
template <typename T>
[[gnu::noinline]] void MultiplyLongTile(const HostScanTiles& job, Tile<T, T> tile) {
  const int64_t inner = job.extents.inner;
  const int64_t stretch = RoutinePoller::kInterval / tile.columns;
  for (int64_t left = tile.length; true; left -= stretch) {
    tile.length = std::min(stretch, left);
    inner > 1 ? ScanColumns<Multiply>(job, tile) : ScanLine<Multiply>(tile);
    if (left <= stretch) return;
    tile.x += stretch * inner;
    tile.results += stretch * inner;
    tile.carries = tile.results - inner;
    PollRoutine();
  }
}

struct Place {
  int64_t row;
  int64_t tile;
  int64_t block;
};

template <typename T, typename Total>
Tile<T, Total> TileAt(const HostScanTiles& job, void* const* bindings, const Place& place) {
  const auto [outer, length, inner] = job.extents;
  const int64_t position = place.tile * job.tile_length;
  const int64_t column = place.block * kHostScanColumns;
  const int64_t first = (((place.row * length) + position) * inner) + column;
  const int64_t total = (((place.row * (job.tiles - 1)) + place.tile) * inner) + column;
  Tile<T, Total> tile{.length = std::min(job.tile_length, length - position),
                      .columns = std::min(kHostScanColumns, inner - column),
                      .x = static_cast<const T*>(bindings[kX]) + job.x_offset + first};
  if (job.has_starts) {
    tile.starts = static_cast<const uint8_t*>(bindings[kStarts]) + job.starts_offset +
                  (position * job.starts_stride);
  }
  if (job.gives_totals) {
    tile.totals = static_cast<Total*>(bindings[kResult]) + total;
    return tile;
  }
  tile.results = static_cast<T*>(bindings[kResult]) + first;
  if (place.tile > 0)
    tile.carries = static_cast<const Total*>(bindings[kCarries]) + (total - inner);
  return tile;
}

// For whole lines that follow each other.
template <typename Combine, typename T, typename Total>
void ScanShortLines(const Tile<T, Total> first, int64_t lines) {
  for (int64_t i = 0; i < lines * first.length; i += first.length) {
    const T head = first.results[i] = first.x[i];
    CombineInTurn<Combine>(first.x + i + 1, first.results + i + 1, first.length - 1, Total{head});
  }
}

template <typename Combine, typename T, typename Total = T>
void ScanTiles(const HostScanTiles& job, void* const* bindings, int64_t group) {
  const int64_t first = group * job.group_tiles;
  Place place = {first / job.blocks / job.visited_tiles, first / job.blocks % job.visited_tiles,
                 first % job.blocks};
  if (job.extents.inner == 1 && job.extents.length <= kShortScanTile && !job.has_starts) {
    return ScanShortLines<Combine>(TileAt<T, Total>(job, bindings, place),
                                   std::min(job.group_tiles, job.extents.outer - place.row));
  }
  for (int64_t i = 0; i < job.group_tiles && place.row < job.extents.outer; ++i) {
    const auto tile = TileAt<T, Total>(job, bindings, place);
    if (std::is_same_v<Combine, Multiply> && tile.length > kShortScanTile) {
      if constexpr (std::is_same_v<T, Total>) MultiplyLongTile(job, tile);
    } else if (job.extents.inner > 1 || job.has_starts) {
      ScanColumns<Combine>(job, tile);
    } else if (job.gives_totals) {
      TotalLine<Combine>(tile);
    } else {
      ScanLine<Combine>(tile);
    }
    if (++place.block < job.blocks) continue;
    place.block = 0;
    if (++place.tile < job.visited_tiles) continue;
    place.tile = 0;
    ++place.row;
  }
}

HostFunction<HostScanTiles> ScanLoopsFor(ir::Op combine, DType dtype) {
  const bool adds = combine == ir::Op::kAdd;
  switch (dtype) {
    case DType::kFloat32: return adds ? ScanTiles<Add, float, double> : ScanTiles<Multiply, float>;
    case DType::kFloat64: return adds ? ScanTiles<Add, double> : ScanTiles<Multiply, double>;
    case DType::kComplex64: return ScanTiles<Multiply, std::complex<float>>;
    case DType::kComplex128: return ScanTiles<Multiply, std::complex<double>>;
    default: break;
  }
  if (Bits(dtype) == 32) return adds ? ScanTiles<Add, uint32_t> : ScanTiles<Multiply, uint32_t>;
  return adds ? ScanTiles<Add, uint64_t> : ScanTiles<Multiply, uint64_t>;
}

}  // namespace
}  // namespace sw::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw {

HWY_EXPORT(ScanLoopsFor);

HostFunction<HostScanTiles> FindScanLoops(ir::Op combine, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(ScanLoopsFor)(combine, dtype);
}

}  // namespace sw
#endif
