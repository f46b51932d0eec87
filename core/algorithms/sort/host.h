// The parts of the CPU's sorts. host.cc chooses among them.
#pragma once

#include <algorithm>
#include <span>

#include "core/algorithms/sort/rows.h"

namespace sw {

template <typename Key>
Key RankOf(Key key, const Ties& ties) {
  return std::min(key == ties.twin ? static_cast<Key>(ties.twin_rank) : key,
                  static_cast<Key>(ties.highest_rank));
}

// Sorts uint32 or uint64 keys on this thread. Keys that tie stay in their order.
template <typename Key>
void SortKeys(std::span<Key> keys, const Ties& ties = {});

// Each of these is SortRowsOnHost for some sorts. Positions are int64.
Tensor SortKeysOnHost(Graph& graph, const RowSort& sort);
Tensor SampleSort(Graph& graph, const RowSort& sort);  // of keys alone, in long rows
Tensor ArgSortByPacking(Graph& graph, const RowSort& sort);
Tensor ArgSortByCounting(Graph& graph, const RowSort& sort);  // for keys of up to 16 bits

}  // namespace sw
