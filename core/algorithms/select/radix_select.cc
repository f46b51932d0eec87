// An MSD radix selection of several ranks at once, in which no key moves. A digit is a byte, or
// less if the counters of all ranks would not fit local memory otherwise.
//
// Each rank has a prefix, the digits of its key that are known so far, and a residue, its rank
// among the keys with that prefix. A pass counts the next digit of the keys that have one of the
// prefixes. A second kernel finds the digit in whose count each residue falls:
//
//   prefix 0x3F, residue 9    counts 4 0 3 6 ...    =>    prefix 0x3F03, residue 2
//
// Ranks with the same prefix share the counts of the first of them.

#include "core/algorithms/select/ranks_rows.h"
#include "core/algorithms/select/tally.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

using ir::Value;

// With narrower digits, the passes would take longer than those of a radix sort.
constexpr int kLeastDigitBits = 6;

int DigitBitsFor(const DeviceTraits& device, int64_t length, int64_t rank_count) {
  const auto counters = static_cast<uint64_t>(MostPrivateBytes(device, length) /
                                              ItemSize(IndexTypeFor(length)) / rank_count);
  return std::min(static_cast<int>(std::bit_width(counters)) - 1, 8);
}

// Row-major matrices with a column for each rank, or for the counts, one for each of its digits.
struct Progress {
  Tensor prefixes;
  Tensor residues;
  Tensor counts;  // zeros, for the next pass

  int64_t ranks() const { return prefixes.shape()[1]; }
  int64_t radix() const { return counts.shape()[1] / ranks(); }
  int digit_bits() const { return CeilLog2(radix()); }
};

// The index of the first prefix that is not below `prefix`, from `first` to `last`.
Value FindPrefix(DispatchWriter& writer, const Tensor& prefixes, Value first, Value last,
                 Value prefix) {
  return FirstIndexWhere(first, last, [&](Value i) { return writer.Load(prefixes, i) >= prefix; });
}

void CountDigits(Graph& graph, const Tensor& keys, int shift, const Progress& progress) {
  const Tensor& prefixes = progress.prefixes;
  const auto begin = [=](DispatchWriter& writer, Value row) -> TallyEntryOf {
    const Value low_bits = writer.Param(keys.dtype, shift);
    const Value ranks = writer.Size(progress.ranks());
    const Value first = row * ranks;
    const Value last = first + ranks - writer.Index(1);
    const Value lowest = writer.Load(prefixes, first);
    const Value highest = writer.Load(prefixes, last);
    return [=, &writer](std::span<const Value> key) -> TallyEntry {
      const Value digits = key[0] >> low_bits;
      const Value prefix = digits >> digits.Like(progress.digit_bits());
      const Value needs_search = (lowest < prefix) & (prefix <= highest);
      const Value found =
          FindPrefix(writer, prefixes, first, Select(needs_search, last, first), prefix);
      const Value digit =
          Convert(digits & digits.Like(static_cast<double>(progress.radix() - 1)), first.type());
      return {((found - first) * writer.Index(progress.radix())) + digit,
              writer.Load(prefixes, found) == prefix};
    };
  };
  AddTally(graph, {{keys}, progress.counts, begin, {prefixes}});
}

// A workgroup for each rank finds the digit a bit at a time, from sums of the counts.
Dispatch ChooseDigit(std::span<const Storage> storages, int group_size, const Progress& from,
                     const Progress& to) {
  const DType index_type = IndexTypeFor(from.counts.layout.count());
  DispatchWriter writer(storages, group_size, index_type);
  ir::Builder& b = writer.builder();
  const Value rank = writer.GroupNumber();
  const Value radix = writer.Index(from.radix());
  const Value prefix = writer.Load(from.prefixes, rank);
  const Value residue = writer.Load(from.residues, rank);
  const Value owner =
      FindPrefix(writer, from.prefixes, rank - (rank % writer.Size(from.ranks())), rank, prefix);
  const Value zero = residue.Like(0);
  std::vector<std::pair<Value, Value>> counts;  // with their digits
  for (int first = 0; first < from.radix(); first += group_size) {
    const Value digit = b.LocalId(index_type) + writer.Index(first);
    counts.emplace_back(digit, writer.Load(from.counts, (owner * radix) + digit));
    writer.Store(to.counts, (rank * radix) + digit, zero);
  }
  Value chosen = writer.Index(0);
  Value before = zero;
  for (int bit = from.digit_bits() - 1; bit >= 0; --bit) {
    const Value trial = chosen + writer.Index(int64_t{1} << bit);
    Value below = zero;
    for (const auto& [digit, count] : counts) below = below + Select(digit < trial, count, zero);
    below = TeamReduce(below, {ir::Op::kAdd, static_cast<uint32_t>(group_size)});
    chosen = Select(below <= residue, trial, chosen);
    before = Select(below <= residue, below, before);
  }
  b.If(b.LocalId(index_type) == writer.Index(0), [&] {
    writer.Store(to.prefixes, rank,
                 (prefix << prefix.Like(from.digit_bits())) | Convert(chosen, prefix.type()));
    writer.Store(to.residues, rank, residue - before);
  });
  return std::move(writer).Finish(
      from.prefixes.layout.count(),
      from.digit_bits() * static_cast<double>(from.counts.layout.count()));
}

}  // namespace

bool CanSelectByDigits(const DeviceTraits& device, int64_t length, int64_t rank_count) {
  return DigitBitsFor(device, length, rank_count) >= kLeastDigitBits;
}

Tensor SelectByDigits(Graph& graph, const Tensor& keys, int key_bits, const Tensor& ranks) {
  const DType count_type = IndexTypeFor(keys.shape()[1]);
  const int bits = DigitBitsFor(graph.device(), keys.shape()[1], ranks.shape()[1]);
  const int group_size = std::min(GroupSizeFor(graph.device()), 1 << bits);
  const Dims shape = {keys.shape()[0], ranks.shape()[1]};
  Progress progress = {Filled(graph, shape, keys.dtype, false),
                       Filled(graph, ranks, count_type, Layout::RowMajor(shape)),
                       Filled(graph, {shape[0], shape[1] << bits}, count_type, false)};
  for (int shift = (key_bits - 1) / bits * bits; shift >= 0; shift -= bits) {
    CountDigits(graph, keys, shift, progress);
    const auto like = [&](const Tensor& old) { return graph.Temporary(old.dtype, old.layout); };
    const Progress next = {like(progress.prefixes), like(progress.residues), like(progress.counts)};
    graph.Add(Routine{{progress.prefixes, progress.residues, progress.counts},
                      {next.prefixes, next.residues, next.counts},
                      [=](std::span<const Storage> storages) {
                        return ChooseDigit(storages, group_size, progress, next);
                      }});
    progress = next;
  }
  return progress.prefixes;
}

}  // namespace sw
