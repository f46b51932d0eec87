#include <algorithm>
#include <array>
#include <optional>

#include "core/algorithms/sort/partition_host.h"
#include "core/algorithms/sort/rows.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/host/instruction_sets.h"

#define VQSORT_ONLY_STATIC 1  // needs nothing of that library
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/sort/quicksort_host.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/contrib/algo/find-inl.h"
#include "hwy/contrib/sort/vqsort-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Highway's quicksort cannot be interrupted, and sorts this many keys in 0.1 to 0.2 s. Longer
// ranges are first partitioned here.
template <typename Key>
constexpr int64_t kMostKeysAtOnce = (int64_t{128} << 20) / sizeof(Key);

// Chooses a pivot near the median that leaves keys on both sides; none if all keys are equal.
template <typename Key>
std::optional<Key> ChoosePivot(const Key* keys, int64_t count) {
  std::array<Key, 255> sample;
  const uint64_t step = count / sample.size();
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = keys[JitteredPosition(i, step)];
  std::ranges::sort(sample);
  const Key median = sample[sample.size() / 2];
  Key other = sample.back() > median ? sample.back() : sample.front();
  const auto differs = [median](auto tag, auto some)
                           HWY_ATTR { return hn::Ne(some, hn::Set(tag, median)); };
  for (int64_t begin = 0; other == median && begin < count; begin += RoutinePoller::kInterval) {
    const auto size = static_cast<size_t>(std::min(RoutinePoller::kInterval, count - begin));
    const size_t found = hn::FindIf(hn::ScalableTag<Key>(), keys + begin, size, differs);
    if (found != size) other = keys[begin + found];
    PollRoutine();
  }
  if (other == median) return std::nullopt;
  return other > median ? median : median - 1;
}

// The limit on the depth keeps keys that defeat the sample from taking quadratic time.
template <typename Key>
void Sort(Key* keys, int64_t count, int depth_left = 32) {
  if (count <= kMostKeysAtOnce<Key> || depth_left == 0) {
    return hn::VQSortStatic(keys, static_cast<size_t>(count), hwy::SortAscending());
  }
  const std::optional<Key> pivot = ChoosePivot(keys, count);
  if (!pivot) return;
  const int64_t front = PartitionKeys<Key>({keys, keys + count}, *pivot);
  Sort(keys, front, depth_left - 1);
  PollRoutine();
  Sort(keys + front, count - front, depth_left - 1);
}

void Sort32(uint32_t* keys, int64_t count) { Sort(keys, count); }
void Sort64(uint64_t* keys, int64_t count) { Sort(keys, count); }

}  // namespace
}  // namespace sw::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw {

HWY_EXPORT(Sort32);
HWY_EXPORT(Sort64);

void VectorSort(std::span<uint32_t> keys) {
  HWY_DYNAMIC_DISPATCH(Sort32)(keys.data(), std::ssize(keys));
}
void VectorSort(std::span<uint64_t> keys) {
  HWY_DYNAMIC_DISPATCH(Sort64)(keys.data(), std::ssize(keys));
}

}  // namespace sw
#endif
