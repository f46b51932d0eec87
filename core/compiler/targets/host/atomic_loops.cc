// The atomics of masked.h.

#include <atomic>
#include <cmath>
#include <type_traits>

#include "core/compiler/targets/host/masked.h"

namespace sw::host {
namespace {

using Kind = ir::Atomic::Kind;

// As kMin and kMax: a NaN wins, and -0 < +0.
template <Kind kKind, typename T>
T Extreme(T a, T b) {
  bool a_is_lower = a < b;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return a + b;
    if (a == b) a_is_lower = std::signbit(a);
  }
  return a_is_lower == (kKind == Kind::kMin) ? a : b;
}

template <Kind kKind, typename T>
T Updated(T old, T value, T expected) {
  if constexpr (kKind == Kind::kAdd) return old + value;
  if constexpr (kKind == Kind::kMin || kKind == Kind::kMax) return Extreme<kKind>(old, value);
  if constexpr (kKind == Kind::kExchange) return value;
  if constexpr (kKind == Kind::kCompareExchange) return old == expected ? value : old;
}

template <Kind kKind, typename T>
T UpdateShared(T& element, T value, T expected) {
  constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
  const std::atomic_ref<T> atomic(element);
  if constexpr (kKind == Kind::kAdd) {
    return atomic.fetch_add(value, kRelaxed);
  } else if constexpr (kKind == Kind::kExchange) {
    return atomic.exchange(value, kRelaxed);
  } else if constexpr (kKind == Kind::kCompareExchange) {
    atomic.compare_exchange_strong(expected, value, kRelaxed);
    return expected;
  } else {
    // Most values change nothing, and without a store the threads can share the cache line.
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    for (T old = atomic.load(kRelaxed);;) {
      const T wanted = Extreme<kKind>(old, value);
      if (std::bit_cast<Bits>(wanted) == std::bit_cast<Bits>(old)) return old;
      if (atomic.compare_exchange_weak(old, wanted, kRelaxed)) return old;
    }
  }
}

template <Kind kKind, typename T, typename Index, bool kIsShared>
void AtomicLoop(const Call& original, const Mask& outer) {
  const Call call = original;
  const Mask mask = outer;
  T* memory = MemoryOf<T>(call);
  auto* out = reinterpret_cast<T*>(call.out);
  const auto update = [&](size_t lane) {
    T& element = memory[LaneOf<Index>(call, 1, lane)];
    const T value = LaneOf<T>(call, 2, lane);
    if constexpr (kIsShared) {
      out[lane] = UpdateShared<kKind>(element, value, out[lane]);
    } else {
      const T old = element;
      element = Updated<kKind>(old, value, out[lane]);
      out[lane] = old;
    }
  };
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    ForEachBit(mask.At(lane), lane, update);
  }
}

template <Kind kKind, typename T>
MaskedLoop Choose(int index_width, bool is_shared) {
  if (index_width == 4) {
    return is_shared ? &AtomicLoop<kKind, T, int32_t, true> : &AtomicLoop<kKind, T, int32_t, false>;
  }
  return is_shared ? &AtomicLoop<kKind, T, int64_t, true> : &AtomicLoop<kKind, T, int64_t, false>;
}

}  // namespace

MaskedLoop FindAtomic(Kind kind, DType type, int index_width, bool is_shared) {
  return VisitType(type, [&]<typename T>(T) -> MaskedLoop {
    if constexpr (sizeof(T) < 4) {
      return nullptr;
    } else {
      using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
      using Sum = std::conditional_t<std::is_floating_point_v<T>, T, Bits>;
      switch (kind) {
        case Kind::kAdd: return Choose<Kind::kAdd, Sum>(index_width, is_shared);
        case Kind::kMin: return Choose<Kind::kMin, T>(index_width, is_shared);
        case Kind::kMax: return Choose<Kind::kMax, T>(index_width, is_shared);
        case Kind::kExchange: return Choose<Kind::kExchange, Bits>(index_width, is_shared);
        default: return Choose<Kind::kCompareExchange, Bits>(index_width, is_shared);
      }
    }
  });
}

}  // namespace sw::host
