// The CPU's GEMM micro-kernel and its packing, compiled once for each instruction set.
//
// A tile of the result stays in registers. The right factor is packed into panels of a tile's
// width, which stream from the L2 cache. A tile's rows of the left factor stay in the L1 cache
// while they meet every panel, and are read where they are unless that would waste cache lines.

#include "core/compiler/codegen/product/loops.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/container/fixed_array.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compiler/codegen/product/loops.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::matmul::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kLineBytes = 64;
constexpr int64_t kStepsAhead = 12;  // of the depth, for prefetching

// A tile's sums take three quarters of the registers, of which NEON and AVX-512 have 32.
constexpr bool kHasManyRegisters = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64;
constexpr int64_t kTileRows = kHasManyRegisters ? 8 : 6;
constexpr int64_t kTileVectors = kHasManyRegisters ? 3 : 2;
constexpr int64_t kMostUnpackedDepth = 8;

template <typename T>
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(hn::ScalableTag<T>()));
template <typename T>
constexpr int64_t kTileColumns = kTileVectors * kLanes<T>;
template <typename T>
constexpr int64_t kPerLine = kLineBytes / static_cast<int64_t>(sizeof(T));

constexpr int64_t RoundUp(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

template <typename T>
struct Matrix {
  const T* first;
  int64_t lines;
  int64_t depth;
  int64_t line_stride;
  int64_t depth_stride;

  const T* At(int64_t line, int64_t step) const {
    return first + (line * line_stride) + (step * depth_stride);
  }
  Matrix Part(int64_t line, int64_t most) const {
    return {At(line, 0), std::min(most, lines - line), depth, line_stride, depth_stride};
  }
};

// The address need not be that of an element.
template <typename T>
HWY_INLINE void PrefetchPast(const T* element, int64_t distance) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(element) + (distance * sizeof(T));
  hwy::Prefetch(reinterpret_cast<const T*>(address));  // NOLINT(performance-no-int-to-ptr)
}

// Packs lines that are neighbours in memory, reading in memory order.
template <typename T>
void PackAcross(const Matrix<T> from, int64_t width, T* HWY_RESTRICT to) {
  constexpr hn::ScalableTag<T> kTag;
  for (int64_t step = 0; step < from.depth; ++step) {
    const T* source = from.At(0, step);
    T* target = to + (step * width);
    int64_t line = 0;
    for (int64_t place = 0; line + kLanes<T> <= from.lines; line += kLanes<T>) {
      PrefetchPast(source + line, kStepsAhead * from.depth_stride);
      hn::Store(hn::LoadU(kTag, source + line), kTag, target);
      target += kLanes<T>;
      place += kLanes<T>;
      if (place == width) {
        place = 0;
        target += (from.depth - 1) * width;
      }
    }
    if (line == from.lines) continue;
    hn::Store(hn::LoadN(kTag, source + line, static_cast<size_t>(from.lines - line)), kTag, target);
  }
}

// Transposes a square with 16 bytes in each line.
template <typename T>
HWY_INLINE void TransposeSquare(const T* from, int64_t from_stride, T* to, int64_t to_stride) {
  constexpr hn::Full128<T> kTag;
  const auto load = [&](int64_t line)
                        HWY_ATTR { return hn::LoadU(kTag, from + (line * from_stride)); };
  const auto store_both = [&](auto a, auto b, int64_t step) HWY_ATTR {
    hn::StoreU(hn::InterleaveLower(kTag, a, b), kTag, to + (step * to_stride));
    hn::StoreU(hn::InterleaveUpper(kTag, a, b), kTag, to + ((step + 1) * to_stride));
  };
  if constexpr (sizeof(T) == 8) {
    store_both(load(0), load(1), 0);
  } else {
    const std::array in = {load(0), load(1), load(2), load(3)};
    store_both(hn::InterleaveLower(kTag, in[0], in[2]), hn::InterleaveLower(kTag, in[1], in[3]), 0);
    store_both(hn::InterleaveUpper(kTag, in[0], in[2]), hn::InterleaveUpper(kTag, in[1], in[3]), 2);
  }
}

// Packs one panel, whatever the strides.
template <typename T>
void PackAlong(const Matrix<T> from, int64_t width, T* HWY_RESTRICT to) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr int64_t kSide = 16 / sizeof(T);
  if (const int64_t rest = from.lines % kLanes<T>; rest != 0) {
    for (int64_t step = 0; step < from.depth; ++step) {
      hn::Store(hn::Zero(kTag), kTag, to + (step * width) + from.lines - rest);
    }
  }
  for (int64_t line = 0; line < from.lines; line += kSide) {
    const int64_t end = std::min(line + kSide, from.lines);
    int64_t step = 0;
    if (from.depth_stride == 1 && end == line + kSide) {
      for (; step + kSide <= from.depth; step += kSide) {
        const T* square = from.At(line, step);
        PrefetchPast(square, (kSide + (step / kSide % kSide)) * from.line_stride);
        TransposeSquare(square, from.line_stride, to + (step * width) + line, width);
      }
    }
    for (; step < from.depth; ++step) {
      for (int64_t i = line; i < end; ++i) to[(step * width) + i] = *from.At(i, step);
    }
  }
}

// Copies into panels of shape (depth, width). Zeros fill the last vector that has a line.
template <typename T>
void Pack(const Matrix<T>& from, int64_t width, T* to) {
  if (from.line_stride == 1) return PackAcross(from, width, to);
  for (int64_t line = 0; line < from.lines; line += width) {
    PackAlong(from.Part(line, width), width, to + (line * from.depth));
  }
}

template <typename T>
struct Target {
  T* first;
  int64_t stride;
  bool adds;  // to what is there
};

template <typename T>
HWY_NOINLINE void WritePartialTile(const T* sums, int64_t rows, int64_t columns, Target<T> target) {
  for (int64_t row = 0; row < rows; ++row, sums += kTileColumns<T>) {
    T* out = target.first + (row * target.stride);
    for (int64_t i = 0; i < columns; ++i) out[i] = target.adds ? out[i] + sums[i] : sums[i];
  }
}

// Up to kTileRows lines times a panel with so many columns, in as few vectors as hold them.
// Meanwhile it prefetches the `wanted` line, a little at each step.
template <typename T, int64_t kVectors = kTileVectors>
HWY_NOINLINE void MultiplyTile(const Matrix<T>& left, const T* panel, int64_t columns,
                               const Target<T>& target, int64_t wanted) {
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kLanes<T>) {
      return MultiplyTile<T, kVectors - 1>(left, panel, columns, target, wanted);
    }
  }
  constexpr hn::ScalableTag<T> kTag;
  using Row = std::array<hn::Vec<decltype(kTag)>, kVectors>;
  std::array<Row, kTileRows> sums;
  std::array<const T*, kTileRows> lines;
  HWY_UNROLL(8)
  for (int64_t row = 0; row < kTileRows; ++row) {
    const int64_t line = std::min(row, left.lines - 1);  // spare rows repeat the last
    lines[row] = left.At(line, 0);
    HWY_UNROLL(4)
    for (int64_t v = 0; v < kVectors; ++v) {
      sums[row][v] = hn::Zero(kTag);
      PrefetchPast(target.first, (line * target.stride) + ((v + 1) * kLanes<T>)-1);
    }
  }

  const int64_t stride = left.depth_stride;
  const int64_t ahead = wanted * left.line_stride;
  const T* const end = panel + (left.depth * kTileColumns<T>);
  HWY_UNROLL(2)
  for (int64_t at = 0; panel != end; panel += kTileColumns<T>, at += stride) {
    HWY_UNROLL(4)
    for (int64_t i = 0; i < kTileColumns<T>; i += kPerLine<T>) {
      PrefetchPast(panel, (kStepsAhead * kTileColumns<T>)+i);
    }
    PrefetchPast(lines[0], ahead + at);
    Row right;
    HWY_UNROLL(4)
    for (int64_t v = 0; v < kVectors; ++v) right[v] = hn::Load(kTag, panel + (v * kLanes<T>));
    HWY_UNROLL(8)
    for (int64_t row = 0; row < kTileRows; ++row) {
      const auto element = hn::Set(kTag, lines[row][at]);
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) {
        sums[row][v] = hn::MulAdd(element, right[v], sums[row][v]);
      }
    }
  }

  const bool is_whole = left.lines == kTileRows && columns == kVectors * kLanes<T>;
  std::array<T, kTileRows * kTileColumns<T>> spare;
  const Target<T> to = is_whole ? target : Target<T>{spare.data(), kTileColumns<T>, false};
  HWY_UNROLL(8)
  for (int64_t row = 0; row < kTileRows; ++row) {
    HWY_UNROLL(4)
    for (int64_t v = 0; v < kVectors; ++v) {
      T* out = to.first + (row * to.stride) + (v * kLanes<T>);
      hn::StoreU(to.adds ? hn::Add(hn::LoadU(kTag, out), sums[row][v]) : sums[row][v], kTag, out);
    }
  }
  if (!is_whole) WritePartialTile(spare.data(), left.lines, columns, target);
}

template <typename T>
void MultiplyStrip(const Matrix<T>& left, const T* panels, int64_t columns, Target<T> target) {
  for (int64_t row = 0; row < left.lines; row += kTileRows) {
    const Matrix<T> rows = left.Part(row, kTileRows);
    for (int64_t column = 0; column < columns; column += kTileColumns<T>) {
      // Each of the first tiles asks for one of the next rows.
      const int64_t next = kTileRows + (column / kTileColumns<T>);
      const int64_t wanted = left.depth_stride == 1 && next < 2 * kTileRows ? next : 0;
      MultiplyTile(
          rows, panels + (column * left.depth), std::min(kTileColumns<T>, columns - column),
          {target.first + (row * target.stride) + column, target.stride, target.adds}, wanted);
    }
  }
}

// For a right factor that is a few vectors, where packing and whole tiles would cost more than the
// products. It adds in the same order as a tile, and so gives the same bits.
template <typename T>
void MultiplyUnpacked(const Matrix<T> left, const Matrix<T> right, const Target<T> target) {
  constexpr hn::ScalableTag<T> kTag;
  const auto columns = static_cast<size_t>(right.lines);
  std::array<hn::Vec<decltype(kTag)>, kMostUnpackedDepth> rows;
  for (int64_t step = 0; step < right.depth; ++step) {
    rows[step] = hn::LoadN(kTag, right.At(0, step), columns);
  }
  for (int64_t row = 0; row < left.lines; ++row) {
    auto sums = hn::Zero(kTag);
    for (int64_t step = 0; step < right.depth; ++step) {
      sums = hn::MulAdd(hn::Set(kTag, *left.At(row, step)), rows[step], sums);
    }
    hn::StoreN(sums, kTag, target.first + (row * target.stride), columns);
  }
}

template <typename T>
Matrix<T> AsMatrix(const Lines& lines, int64_t depth) {
  return {static_cast<const T*>(lines.first), lines.count, depth, lines.line_stride,
          lines.depth_stride};
}

template <typename T>
void MultiplyBlock(const Block& block) {
  Span steps = {0, std::min(block.pass_depth, block.depth)};
  Matrix<T> right = AsMatrix<T>(block.right(steps), steps.count);
  const int64_t columns = right.lines;
  const bool packs = right.line_stride != 1 || columns > kLanes<T> || block.rows > kStripRows ||
                     block.depth > std::min(kMostUnpackedDepth, block.pass_depth) || block.adds;
  const int64_t panels_size = RoundUp(RoundUp(columns, kTileColumns<T>) * steps.count, kPerLine<T>);
  absl::FixedArray<T, 1024> memory(packs ? panels_size + (kStripRows * steps.count) + kPerLine<T>
                                         : 0);
  T* panels =
      memory.data() + ((0 - reinterpret_cast<uintptr_t>(memory.data())) % kLineBytes / sizeof(T));
  RoutinePoller poller;
  while (true) {
    if (packs) Pack(right, kTileColumns<T>, panels);
    const int64_t done = steps.first + steps.count;
    for (int64_t row = 0; row < block.rows; row += kStripRows) {
      const Span rows = {row, std::min(kStripRows, block.rows - row)};
      Matrix<T> left = AsMatrix<T>(block.left(rows, steps), steps.count);
      if (packs && std::abs(left.depth_stride) > kPerLine<T>) {
        Pack(left, kStripRows, panels + panels_size);
        left = {panels + panels_size, left.lines, steps.count, 1, kStripRows};
      }
      const Lines sums = block.sums(rows);
      const Target<T> target = {static_cast<T*>(sums.first), sums.line_stride,
                                block.adds || steps.first > 0};
      packs ? MultiplyStrip(left, panels, columns, target) : MultiplyUnpacked(left, right, target);
      if (done == block.depth) block.finish(rows);
      poller.Add(left.lines * columns * steps.count / kLanes<T>);
    }
    if (done == block.depth) return;
    steps = {done, std::min(block.pass_depth, block.depth - done)};
    right = AsMatrix<T>(block.right(steps), steps.count);
  }
}

template <typename T>
constexpr BlockLoops kLoops = {MultiplyBlock<T>, kTileRows, kTileColumns<T>};

BlockLoops LoopsFor(DType dtype) {
  if (IsFloat(dtype)) return Bits(dtype) == 32 ? kLoops<float> : kLoops<double>;
  return Bits(dtype) == 32 ? kLoops<uint32_t> : kLoops<uint64_t>;
}

}  // namespace
}  // namespace sw::matmul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::matmul {

HWY_EXPORT(LoopsFor);

BlockLoops FindBlockLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(LoopsFor)(dtype); }

}  // namespace sw::matmul
#endif
