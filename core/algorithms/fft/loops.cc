#include "core/algorithms/fft/loops.h"

#include <algorithm>
#include <numbers>
#include <span>

#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/fft/loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::fft::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename V>
HWY_INLINE V Splat(V /*like*/, double number) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(number));
}

#define SW_BUTTERFLY HWY_INLINE
#include "core/algorithms/fft/butterflies.inc"
#undef SW_BUTTERFLY

template <typename T>
class Loops {
 public:
  static PanelLoops All() { return {kLanes, Load, Transform, TwiddleBlock, Store}; }

 private:
  // With wider vectors a block would outgrow the caches twice as soon.
  using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
  using Vector = hn::Vec<Tag>;
  using Point = Pair<Vector>;
  static constexpr Tag kTag{};
  static constexpr int64_t kLanes = hn::MaxLanes(kTag);
  static constexpr int64_t kPoint = 2 * kLanes;
  static constexpr int64_t kInCacheLine = 64 / sizeof(T);
  using Tile = std::array<Vector, kLanes>;
  // Strided lines are prefetched so many elements ahead, since the processor does not.
  static constexpr int64_t kAhead = 8;

  static HWY_INLINE Point Get(const T* point) {
    return {hn::Load(kTag, point), hn::Load(kTag, point + kLanes)};
  }
  static HWY_INLINE void Put(Point value, T* point) {
    hn::Store(value.re, kTag, point);
    hn::Store(value.im, kTag, point + kLanes);
  }
  static HWY_INLINE Point Twiddle(const T* twiddles, int64_t i) {
    return {hn::Set(kTag, twiddles[2 * i]), hn::Set(kTag, twiddles[(2 * i) + 1])};
  }

  // A radix of 0 stands for any odd one. The last stage has no twiddle factors.
  template <int kRadix, bool kIsLast>
  static HWY_NOINLINE void RunStage(const Tables::Stage& stage, const T* roots, T* first, T* end) {
    const int radix = kRadix > 0 ? kRadix : stage.radix;
    const int64_t stride = kIsLast ? kPoint : stage.span * kPoint;
    for (; first != end; first += radix * stride) {
      const T* twiddles = roots + (2 * int64_t{radix});
      for (T* point = first; point != first + stride; point += kPoint) {
        std::array<Point, kRadix == 0 ? kLargestHostRadix : kRadix> x;
#pragma GCC unroll 8
        for (int j = 0; j < radix; ++j) x[j] = Get(point + (j * stride));
        const auto store = [&](int k, Point value) HWY_ATTR __attribute__((always_inline)) {
          Put(kIsLast || k == 0 ? value : Times(value, Twiddle(twiddles, k - 1)),
              point + (k * stride));
        };
        if constexpr (kRadix > 0 && kRadix % 2 == 0) {
          EvenButterfly(kRadix, x.data(), store);
        } else {
          const auto root = [&](int turn) HWY_ATTR { return Twiddle(roots, turn); };
          OddButterfly(radix, x.data(), root, store);
        }
        twiddles += 2 * int64_t{radix - 1};
      }
    }
  }

  template <bool kIsLast>
  static auto StageOf(int radix) {
    switch (radix) {
      case 2: return RunStage<2, kIsLast>;
      case 3: return RunStage<3, kIsLast>;
      case 4: return RunStage<4, kIsLast>;
      case 5: return RunStage<5, kIsLast>;
      case 7: return RunStage<7, kIsLast>;
      case 8: return RunStage<8, kIsLast>;
      default: return RunStage<0, false>;
    }
  }

  // Goes depth first until the points fit the L1 cache, and then stage by stage.
  static HWY_NOINLINE void RunStages(const Tables& tables, size_t level, T* first, T* end) {
    constexpr int64_t kCachedBytes = 16 << 10;
    const T* twiddles = std::get<std::vector<T>>(tables.twiddles).data();
    for (; level < tables.stages.size(); ++level) {
      const Tables::Stage& stage = tables.stages[level];
      const auto run = stage.span == 1 ? StageOf<true>(stage.radix) : StageOf<false>(stage.radix);
      run(stage, twiddles + stage.first_twiddle, first, end);
      if ((end - first) * int64_t{sizeof(T)} <= kCachedBytes) continue;
      for (; first != end; first += stage.span * kPoint) {
        RunStages(tables, level + 1, first, first + (stage.span * kPoint));
      }
      return;
    }
  }

  static HWY_NOINLINE void UntangleAll(const Tables& tables, bool is_reordered, T* block) {
    const int64_t points = tables.points;
    const int32_t* places = tables.places.data();
    const T* roots = std::get<std::vector<T>>(tables.twiddles).data() + tables.first_other_twiddle;
    for (int64_t k = 0; 2 * k <= points; ++k) {
      T* own = block + ((is_reordered ? places[k] : k) * kPoint);
      T* mirror = block + ((is_reordered ? places[points - k] : points - k) * kPoint);
      const auto [low, high] =
          is_reordered ? Untangle(Halved(Get(own)), Halved(Get(mirror)), Twiddle(roots, k))
                       : Untangle(Get(own), Get(mirror), Twiddle(roots, k));
      Put(low, own);
      Put(high, mirror);
    }
  }

  static void Transform(const Tables& tables, Untangling untangling, void* block) {
    T* first = static_cast<T*>(block);
    T* end = first + (tables.points * kPoint);
    if (untangling == Untangling::kBefore) {
      for (T* point : {first, end}) hn::Store(hn::Zero(kTag), kTag, point + kLanes);
      UntangleAll(tables, false, first);
    }
    RunStages(tables, 0, first, end);
    if (untangling == Untangling::kAfter) {
      Put(Get(first), end);
      UntangleAll(tables, true, first);
    }
  }

  static void TwiddleBlock(const Tables& tables, int64_t first_line, void* block) {
    const T* of_lanes =
        std::get<std::vector<T>>(tables.twiddles).data() + tables.first_other_twiddle;
    const Complex* coarse = tables.coarse.data();
    const Complex* fine = tables.fine.data();
    const int bits = tables.fine_bits;
    int64_t turn = 0;
    for (const int32_t place : std::span(tables.places).first(tables.points)) {
      const auto [a, b] = coarse[turn >> bits];
      const auto [c, d] = fine[turn & ((int64_t{1} << bits) - 1)];
      const Point own = {hn::LoadU(kTag, of_lanes), hn::LoadU(kTag, of_lanes + kLanes)};
      const Point shared = {Splat(own.re, (a * c) - (b * d)), Splat(own.re, (a * d) + (b * c))};
      T* point = static_cast<T*>(block) + (place * kPoint);
      Put(Times(Get(point), Times(own, shared)), point);
      of_lanes += kPoint;
      turn += first_line;
    }
  }

  // Transposes the squares within 16 bytes by perfect shuffles, and then exchanges those squares.
  static HWY_INLINE Tile Transposed(Tile tile) {
    constexpr int64_t kSide = 16 / sizeof(T);
#pragma GCC unroll 2
    for (int64_t round = 1; round < kSide; round *= 2) {
      const Tile old = tile;
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLanes; i += 2) {
        const int64_t from = (i / kSide * kSide) + (i % kSide / 2);
        tile[i] = hn::InterleaveLower(kTag, old[from], old[from + (kSide / 2)]);
        tile[i + 1] = hn::InterleaveUpper(kTag, old[from], old[from + (kSide / 2)]);
      }
    }
#pragma GCC unroll 4
    for (int64_t i = kSide; i < kLanes; ++i) {
      const Vector upper = hn::ConcatUpperUpper(kTag, tile[i], tile[i - kSide]);
      tile[i - kSide] = hn::ConcatLowerLower(kTag, tile[i], tile[i - kSide]);
      tile[i] = upper;
    }
    return tile;
  }

  // Moves numbers between a side and a panel, in either direction. Spare lanes repeat the last
  // line.
  template <bool kStores>
  class Mover {
   public:
    Mover(const Side& side, const Panel& panel, const int32_t* places)
        : memory_(static_cast<T*>(side.lines.first)),
          panel_(static_cast<T*>(panel.first)),
          places_(places),
          pitch_(panel.pitch * kPoint),
          lines_(side.lines.count),
          numbers_(side.numbers),
          parts_(side.is_complex ? 2 : 1),
          line_stride_(side.lines.line_stride * parts_),
          stride_(side.lines.depth_stride * parts_),
          factors_{static_cast<T>(side.factors[0]), static_cast<T>(side.factors[1])},
          prefetches_(side.is_streamed && line_stride_ == numbers_) {}

    HWY_INLINE void Run() const {
      if (stride_ != parts_ && line_stride_ == parts_ && lines_ >= kLanes) {
        return parts_ == 2 ? MoveAcross<2>() : MoveAcross<1>();
      }
      for (int64_t block = 0; block * kLanes < lines_; ++block) {
        T* line = memory_ + (FirstLine(block, kLanes, lines_) * line_stride_);
        stride_ == parts_&& numbers_ >= kLanes ? MoveAlong(line, panel_ + (block * pitch_))
                                               : MoveSingly(line, panel_ + (block * pitch_));
      }
    }

   private:
    // The place of a number's vector in a block.
    HWY_INLINE int64_t Place(int64_t number, int64_t odd) const {
      return kStores ? (places_[number >> 1] * kPoint) + (odd * kLanes) : number * kLanes;
    }

    // A last partial tile overlaps the one before.
    HWY_INLINE void MoveAlong(T* line, T* block) const {
      std::array<T*, kLanes> rows;
#pragma GCC unroll 8
      for (int64_t i = 0; i < kLanes; ++i)
        rows[i] = line + (std::min(i, lines_ - 1) * line_stride_);
      const Vector factors = hn::OddEven(hn::Set(kTag, factors_[1]), hn::Set(kTag, factors_[0]));
      const T* next = line + (kLanes * line_stride_);
      for (int64_t done = 0; done < numbers_; done += kLanes) {
        const int64_t first = std::min(done, numbers_ - kLanes);
        if (prefetches_) {
#pragma GCC unroll 4
          for (int64_t i = 0; i < kLanes * kLanes; i += kInCacheLine, next += kInCacheLine) {
            __builtin_prefetch(next, 0, 2);
          }
        }
        Tile tile;
#pragma GCC unroll 8
        for (int64_t i = 0; i < kLanes; ++i) {
          tile[i] = kStores
                        ? hn::Load(kTag, block + Place(first + (i & ~1), 0) + ((i & 1) * kLanes))
                        : hn::LoadU(kTag, rows[i] + first) * factors;
        }
        tile = Transposed(tile);
#pragma GCC unroll 8
        for (int64_t i = 0; i < kLanes; ++i) {
          kStores ? hn::StoreU(tile[i] * factors, kTag, rows[i] + first)
                  : hn::Store(tile[i], kTag, block + ((first + i) * kLanes));
        }
      }
    }

    template <int64_t kParts>
    HWY_INLINE void MoveAcross() const {
      for (int64_t number = 0; number < numbers_; number += kParts) {
        T* row = memory_ + (number / kParts * stride_);
        T* point = panel_ + Place(number, number & 1);
        const Vector factor = hn::Set(kTag, factors_[number & 1]);
        const Vector next_factor = hn::Set(kTag, factors_[1]);
        for (int64_t line = 0; line < lines_; line += kLanes, point += pitch_) {
          T* own = row + (std::min(line, lines_ - kLanes) * kParts);
          __builtin_prefetch(own + (kAhead * stride_));
          if constexpr (kParts == 1) {
            kStores ? hn::StoreU(hn::Load(kTag, point) * factor, kTag, own)
                    : hn::Store(hn::LoadU(kTag, own) * factor, kTag, point);
          } else if constexpr (kStores) {
            const Point value = Get(point);
            hn::StoreInterleaved2(value.re * factor, value.im * next_factor, kTag, own);
          } else {
            Point value;
            hn::LoadInterleaved2(kTag, own, value.re, value.im);
            Put({value.re * factor, value.im * next_factor}, point);
          }
        }
      }
    }

    HWY_INLINE void MoveSingly(T* line, T* block) const {
      for (int64_t number = 0; number < numbers_; ++number) {
        const int64_t odd = number & 1;
        T* first = line + (parts_ == 1 ? number * stride_ : ((number >> 1) * stride_) + odd);
        T* lanes = block + Place(number, odd);
        for (int64_t i = 0; i < kLanes; ++i) {
          T& own = first[std::min(i, lines_ - 1) * line_stride_];
          (kStores ? own : lanes[i]) = (kStores ? lanes[i] : own) * factors_[odd];
        }
      }
    }

    T* memory_;
    T* panel_;
    const int32_t* places_;
    int64_t pitch_;
    int64_t lines_;
    int64_t numbers_;
    int64_t parts_;
    int64_t line_stride_;
    int64_t stride_;
    std::array<T, 2> factors_;
    bool prefetches_;  // the next block of contiguous lines
  };

  static void Load(const Side& side, const Panel& panel, int64_t points) {
    Mover<false>(side, panel, nullptr).Run();
    if (side.numbers == 2 * points) return;
    T* block = static_cast<T*>(panel.first);
    for (int64_t line = 0; line < side.lines.count; line += kLanes, block += panel.pitch * kPoint) {
      std::fill(block + (side.numbers * kLanes), block + (points * kPoint), T{0});
    }
  }

  static void Store(const Side& side, const Panel& panel, const int32_t* places) {
    Mover<true>(side, panel, places).Run();
  }
};

PanelLoops PanelLoopsFor(DType dtype) {
  return dtype == DType::kComplex64 ? Loops<float>::All() : Loops<double>::All();
}

}  // namespace
}  // namespace sw::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::fft {

HWY_EXPORT(PanelLoopsFor);

PanelLoops FindPanelLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(PanelLoopsFor)(dtype); }

}  // namespace sw::fft
#endif
