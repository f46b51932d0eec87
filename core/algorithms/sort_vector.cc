#include "core/algorithms/sort_vector.h"

#include "core/compiler/targets/host/instruction_sets.h"

#define VQSORT_ONLY_STATIC 1  // needs nothing of that library
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/sort_vector.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/contrib/sort/vqsort-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::HWY_NAMESPACE {
namespace {

void Sort32(uint32_t* keys, size_t count) {
  hwy::HWY_NAMESPACE::VQSortStatic(keys, count, hwy::SortAscending());
}

void Sort64(uint64_t* keys, size_t count) {
  hwy::HWY_NAMESPACE::VQSortStatic(keys, count, hwy::SortAscending());
}

}  // namespace
}  // namespace sw::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw {

HWY_EXPORT(Sort32);
HWY_EXPORT(Sort64);

void VectorSort(std::span<uint32_t> keys) {
  HWY_DYNAMIC_DISPATCH(Sort32)(keys.data(), keys.size());
}
void VectorSort(std::span<uint64_t> keys) {
  HWY_DYNAMIC_DISPATCH(Sort64)(keys.data(), keys.size());
}

}  // namespace sw
#endif
