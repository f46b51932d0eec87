// The inner loop of the CPU's counting sorts and of its sample sort.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "core/compiler/codegen/host_polling.h"

namespace sw {

// The distribution step of a counting sort. For each i in a range, it calls take(i, item,
// next[bucket_of(item)]++) with item = item_at(i). Items are loaded in batches, since a CPU may
// make a load wait for the addresses of all earlier stores.
template <typename ItemAt, typename BucketOf, typename Take>
void Deal(int64_t begin, int64_t end, int64_t* next, ItemAt item_at, BucketOf bucket_of,
          Take take) {
  const auto deal_batch = [&]<int64_t... kSteps>(int64_t first,
                                                 std::integer_sequence<int64_t, kSteps...>) {
    const std::array items = {item_at(first + kSteps)...};
    const std::array buckets = {bucket_of(items[kSteps])...};
    const std::array places = {next[buckets[kSteps]]++...};
    (take(first + kSteps, items[kSteps], places[kSteps]), ...);
  };
  constexpr int64_t kBatch = 4;
  InStretches(begin, end, [&](int64_t i, int64_t stop) {
    for (; i + kBatch <= stop; i += kBatch)
      deal_batch(i, std::make_integer_sequence<int64_t, kBatch>());
    for (; i < stop; ++i) deal_batch(i, std::make_integer_sequence<int64_t, 1>());
  });
}

}  // namespace sw
