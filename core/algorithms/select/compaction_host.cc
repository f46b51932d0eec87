#include "core/algorithms/select/compaction_host.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/select/bit_loops.h"

namespace sw {
namespace {

constexpr int64_t kBlockWords = 128;
constexpr int64_t kBlockBits = kBlockWords * kWordBits;

enum Binding : uint8_t { kWords, kRunning, kSource, kTarget };

struct Packing {
  const BitLoops* loops;
  int64_t offset;  // of the flags
  int64_t length;
};

void PackBlock(const Packing& packing, void* const* bindings, int64_t block) {
  const int64_t first = block * kBlockBits;
  const std::span flags(static_cast<const uint8_t*>(bindings[0]) + packing.offset + first,
                        std::min(kBlockBits, packing.length - first));
  static_cast<int64_t*>(bindings[2])[block] =
      packing.loops->pack(flags, static_cast<uint64_t*>(bindings[1]) + (block * kBlockWords));
}

void AddUpBlocks(const int64_t& blocks, void* const* bindings, int64_t /*group*/) {
  auto* counts = static_cast<int64_t*>(bindings[0]);
  std::partial_sum(counts, counts + blocks, counts);
}

// A pass over the words, of which each workgroup takes a part of a block.
struct WordPass {
  const BitLoops* loops;
  int64_t words;
  int64_t group_words;
  // For those that move rows. All count bytes.
  int64_t rows_offset;
  int64_t row_stride;
  int64_t row_bytes;
  int64_t packed_offset;
};

// One workgroup's words.
struct WordRange {
  WordRange(const WordPass& pass, void* const* bindings, int64_t group)
      : first_bit(group * pass.group_words * kWordBits) {
    const auto* all = static_cast<const uint64_t*>(bindings[kWords]);
    const int64_t first = group * pass.group_words;
    const int64_t block = first / kBlockWords;
    words = {all + first, all + std::min(first + pass.group_words, pass.words)};
    set_before = (block == 0 ? 0 : static_cast<const int64_t*>(bindings[kRunning])[block - 1]) +
                 pass.loops->count({all + (block * kBlockWords), all + first});
  }

  MaskedRows RowsIn(const WordPass& pass, void* binding) const {
    return {static_cast<std::byte*>(binding) + pass.rows_offset + (first_bit * pass.row_stride),
            pass.row_stride, pass.row_bytes};
  }
  std::byte* PackedIn(const WordPass& pass, void* binding) const {
    return static_cast<std::byte*>(binding) + pass.packed_offset + (set_before * pass.row_bytes);
  }

  int64_t first_bit;
  std::span<const uint64_t> words;
  int64_t set_before;
};

void ListGroup(const WordPass& pass, void* const* bindings, int64_t group) {
  const WordRange range(pass, bindings, group);
  pass.loops->list(range.words, range.first_bit,
                   static_cast<int64_t*>(bindings[kSource]) + range.set_before);
}

void CountGroup(const WordPass& pass, void* const* bindings, int64_t group) {
  const WordRange range(pass, bindings, group);
  int64_t* next = static_cast<int64_t*>(bindings[kSource]) + range.first_bit;
  int64_t count = range.set_before;
  for (const uint64_t word : range.words) {
    for (int bit = 0; bit < kWordBits; ++bit) *next++ = count += (word >> bit) & 1;
  }
}

void CompressGroup(const WordPass& pass, void* const* bindings, int64_t group) {
  const WordRange range(pass, bindings, group);
  pass.loops->compress(range.words, range.RowsIn(pass, bindings[kSource]),
                       range.PackedIn(pass, bindings[kTarget]));
}

void ExpandGroup(const WordPass& pass, void* const* bindings, int64_t group) {
  const WordRange range(pass, bindings, group);
  pass.loops->expand(range.words, range.RowsIn(pass, bindings[kTarget]),
                     range.PackedIn(pass, bindings[kSource]));
}

WordPass PassOver(const Marks& marks) {
  return {.loops = &FindBitLoops(), .words = marks.flags.shape()[0], .group_words = kBlockWords};
}

WordPass PassOver(const Marks& marks, const Tensor& rows, const Tensor& packed) {
  constexpr int64_t kGroupBytes = 64 << 10;
  const int64_t size = ItemSize(rows.dtype);
  WordPass pass = PassOver(marks);
  pass.rows_offset = rows.layout.offset * size;
  pass.row_stride = rows.shape()[0] > 1 ? rows.layout.strides[0] * size : 0;
  pass.row_bytes = rows.shape()[1] * size;
  pass.packed_offset = packed.layout.offset * size;
  const int64_t fitting =
      std::clamp<int64_t>(kGroupBytes / kWordBits / pass.row_bytes, 1, kBlockWords);
  pass.group_words = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(fitting)));
  return pass;
}

// Without a source, the target takes its binding.
void AddWordPass(Graph& graph, HostFunction<WordPass> function, const WordPass& pass,
                 const Marks& marks, const Tensor* source, const Tensor& target,
                 int64_t moved_bytes) {
  std::vector<Tensor> reads = {marks.flags, marks.running};
  if (source != nullptr) reads.push_back(*source);
  AddHostRoutine(graph, function, pass, std::move(reads), {target},
                 CeilDivide(pass.words, pass.group_words),
                 (2 * static_cast<double>(pass.words)) + (0.05 * static_cast<double>(moved_bytes)));
}

int64_t BytesOf(const Tensor& x) { return x.layout.count() * ItemSize(x.dtype); }

}  // namespace

Marks MarkOnHost(Graph& graph, const Tensor& flags) {
  const int64_t length = flags.shape()[0];
  const int64_t blocks = CeilDivide(length, kBlockBits);
  Marks marks = {graph.Temporary(DType::kUint64, {{CeilDivide(length, kWordBits)}, {1}}),
                 graph.Temporary(DType::kInt64, {{blocks}, {1}})};
  const Tensor bytes = flags.layout.strides[0] == 1 ? flags : graph.Copy(flags, {{length}, {1}});
  AddHostRoutine(graph, PackBlock, Packing{&FindBitLoops(), bytes.layout.offset, length}, {bytes},
                 {marks.flags, marks.running}, blocks, 0.03 * static_cast<double>(length));
  if (blocks > 1) {
    AddHostStep(graph, AddUpBlocks, blocks, {marks.running}, 1, static_cast<double>(blocks));
  }
  return marks;
}

void ListPositionsOnHost(Graph& graph, const Marks& marks, const Tensor& positions) {
  AddWordPass(graph, ListGroup, PassOver(marks), marks, nullptr, positions, BytesOf(positions));
}

Tensor RunningCountsOnHost(Graph& graph, const Marks& marks) {
  Tensor counts = graph.Temporary(DType::kInt64, {{marks.flags.shape()[0] * kWordBits}, {1}});
  AddWordPass(graph, CountGroup, PassOver(marks), marks, nullptr, counts, BytesOf(counts));
  return counts;
}

void CompressOnHost(Graph& graph, const Marks& marks, const Tensor& rows, const Tensor& packed) {
  AddWordPass(graph, CompressGroup, PassOver(marks, rows, packed), marks, &rows, packed,
              2 * BytesOf(packed));
}

void ExpandOnHost(Graph& graph, const Marks& marks, const Tensor& rows, const Tensor& packed) {
  AddWordPass(graph, ExpandGroup, PassOver(marks, rows, packed), marks, &packed, rows,
              2 * BytesOf(packed));
}

}  // namespace sw
