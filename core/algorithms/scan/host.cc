// The passes of a scan on the CPU, where one thread walks along each tile.

#include <algorithm>
#include <array>
#include <complex>
#include <type_traits>

#include "core/algorithms/scan/pass.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/codegen/host_routine.h"

namespace sw {
namespace {

constexpr int64_t kTileLength = 256;
constexpr int64_t kTileColumns = 1024;
constexpr int64_t kGroupElements = 16384;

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

struct Arguments {
  ScanExtents extents;
  int64_t tile_length;
  int64_t tiles;  // along the scanned axis
  int64_t visited_tiles;
  int64_t blocks;  // of columns
  int64_t group_tiles;
  int64_t x_offset;
  int64_t starts_offset;
  int64_t starts_stride;
  bool has_starts;
  bool gives_totals;
};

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

template <typename Combine, typename T, typename Total>
void ScanLine(const Tile<T, Total> tile) {
  Total total = tile.x[0];
  if (tile.carries != nullptr) total = Combine::Of(*tile.carries, total);
  tile.results[0] = static_cast<T>(total);
  for (int64_t i = 1; i < tile.length; ++i) {
    total = Combine::Of(total, Total{tile.x[i]});
    tile.results[i] = static_cast<T>(total);
  }
}

// Of a whole tile. Several chains hide the latency of each step.
template <typename Combine, typename T, typename Total>
void TotalLine(const Tile<T, Total> tile) {
  constexpr int kChains = 8;
  std::array<Total, kChains> chains;
  std::copy_n(tile.x, kChains, chains.begin());
  for (int64_t i = kChains; i < tile.length; i += kChains) {
    for (int j = 0; j < kChains; ++j) chains[j] = Combine::Of(chains[j], Total{tile.x[i + j]});
  }
  for (int j = 1; j < kChains; ++j) chains[0] = Combine::Of(chains[0], chains[j]);
  *tile.totals = chains[0];
}

template <typename Combine, typename T, typename Total>
void ScanColumns(const Arguments& arguments, const Tile<T, Total> tile, Total* totals) {
  if (tile.carries != nullptr) std::copy_n(tile.carries, tile.columns, totals);
  for (int64_t i = 0; i < tile.length; ++i) {
    const int64_t row = i * arguments.extents.inner;
    const bool is_fresh = (i == 0 && tile.carries == nullptr) ||
                          (tile.starts != nullptr && tile.starts[i * arguments.starts_stride] != 0);
    for (int64_t j = 0; j < tile.columns; ++j) {
      const Total element = tile.x[row + j];
      totals[j] = is_fresh ? element : Combine::Of(totals[j], element);
      if (tile.results != nullptr) tile.results[row + j] = static_cast<T>(totals[j]);
    }
  }
  if (tile.totals != nullptr) std::copy_n(totals, tile.columns, tile.totals);
}

// Only a product has tiles of any length. Each stretch of one goes on from the results before it.
template <typename T>
[[gnu::noinline]] void MultiplyLongTile(const Arguments& arguments, Tile<T, T> tile, T* totals) {
  const int64_t inner = arguments.extents.inner;
  const int64_t stretch = RoutinePoller::kInterval / tile.columns;
  for (int64_t left = tile.length; true; left -= stretch) {
    tile.length = std::min(stretch, left);
    inner > 1 ? ScanColumns<Multiply>(arguments, tile, totals) : ScanLine<Multiply>(tile);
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
Tile<T, Total> TileAt(const Arguments& arguments, void* const* bindings, const Place& place) {
  const auto [outer, length, inner] = arguments.extents;
  const int64_t position = place.tile * arguments.tile_length;
  const int64_t column = place.block * kTileColumns;
  const int64_t first = (((place.row * length) + position) * inner) + column;
  const int64_t total = (((place.row * (arguments.tiles - 1)) + place.tile) * inner) + column;
  Tile<T, Total> tile{.length = std::min(arguments.tile_length, length - position),
                      .columns = std::min(kTileColumns, inner - column),
                      .x = static_cast<const T*>(bindings[kX]) + arguments.x_offset + first};
  if (arguments.has_starts) {
    tile.starts = static_cast<const uint8_t*>(bindings[kStarts]) + arguments.starts_offset +
                  (position * arguments.starts_stride);
  }
  if (arguments.gives_totals) {
    tile.totals = static_cast<Total*>(bindings[kResult]) + total;
    return tile;
  }
  tile.results = static_cast<T*>(bindings[kResult]) + first;
  if (place.tile > 0)
    tile.carries = static_cast<const Total*>(bindings[kCarries]) + (total - inner);
  return tile;
}

template <typename Combine, typename T, typename Total = T>
void ScanTiles(const Arguments& arguments, void* const* bindings, int64_t group) {
  const int64_t first = group * arguments.group_tiles;
  Place place = {first / arguments.blocks / arguments.visited_tiles,
                 first / arguments.blocks % arguments.visited_tiles, first % arguments.blocks};
  std::array<Total, kTileColumns> totals;
  for (int64_t i = 0; i < arguments.group_tiles && place.row < arguments.extents.outer; ++i) {
    const auto tile = TileAt<T, Total>(arguments, bindings, place);
    if (std::is_same_v<Combine, Multiply> && tile.length > kTileLength) {
      if constexpr (std::is_same_v<T, Total>) MultiplyLongTile(arguments, tile, totals.data());
    } else if (arguments.extents.inner > 1 || arguments.has_starts) {
      ScanColumns<Combine>(arguments, tile, totals.data());
    } else if (arguments.gives_totals) {
      TotalLine<Combine>(tile);
    } else {
      ScanLine<Combine>(tile);
    }
    if (++place.block < arguments.blocks) continue;
    place.block = 0;
    if (++place.tile < arguments.visited_tiles) continue;
    place.tile = 0;
    ++place.row;
  }
}

HostFunction<Arguments> FunctionFor(ir::Op combine, DType dtype) {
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

ScanTiling HostScanTiling(const ScanExtents& extents, ir::Op combine, DType dtype) {
  // Tiles would make a product no more accurate, and one's total could overflow by itself.
  const bool is_whole = combine == ir::Op::kMul && IsInexact(dtype);
  return {is_whole ? extents.length : kTileLength, kTileColumns};
}

DType HostScanTotalType(DType dtype) { return dtype == DType::kFloat32 ? DType::kFloat64 : dtype; }

Dispatch HostScan(const ScanPass& pass) {
  const auto [outer, length, inner] = pass.extents;
  const int64_t tile_elements =
      std::min(pass.tiling.length, length) * std::min(pass.tiling.columns, inner);
  const Arguments arguments = {.extents = pass.extents,
                               .tile_length = pass.tiling.length,
                               .tiles = pass.tiles(),
                               .visited_tiles = pass.visited_tiles(),
                               .blocks = CeilDivide(inner, pass.tiling.columns),
                               .group_tiles = CeilDivide(kGroupElements, tile_elements),
                               .x_offset = pass.x.layout.offset,
                               .starts_offset = pass.starts ? pass.starts->layout.offset : 0,
                               .starts_stride = pass.starts ? pass.starts->layout.strides[0] : 0,
                               .has_starts = pass.starts.has_value(),
                               .gives_totals = pass.gives_totals};
  const int64_t tile_count = outer * arguments.visited_tiles * arguments.blocks;
  return HostRoutine(FunctionFor(pass.combine, pass.x.dtype), arguments,
                     {{pass.x.storage, SW_ACCESS_READ},
                      {pass.result.storage, SW_ACCESS_WRITE},
                      {pass.carries.value_or(pass.x).storage, SW_ACCESS_READ},
                      {pass.starts.value_or(pass.x).storage, SW_ACCESS_READ}},
                     CeilDivide(tile_count, arguments.group_tiles),
                     static_cast<double>(outer * length * inner));
}

}  // namespace sw
