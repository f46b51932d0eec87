#include "core/algorithms/select/compaction_gpu.h"

#include "core/algorithms/scan/scan.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/codegen/product/feed.h"

namespace sw {
namespace {

using ir::Value;

constexpr DType kFlagWord = DType::kUint32;
constexpr int kFlagsInWord = 32;

Value CountBits(Value word) {
  const auto at = [&](uint32_t constant) { return word.Like(constant); };
  word = word - ((word >> at(1)) & at(0x5555'5555));
  word = (word & at(0x3333'3333)) + ((word >> at(2)) & at(0x3333'3333));
  return (((word + (word >> at(4))) & at(0x0F0F'0F0F)) * at(0x0101'0101)) >> at(24);
}

// A bit for each byte that is not 0. The product moves the bytes' top bits next to each other.
Value NonzeroBytes(Value bytes) {
  const auto at = [&](uint32_t constant) { return bytes.Like(constant); };
  const Value tops = (((bytes & at(0x7F7F'7F7F)) + at(0x7F7F'7F7F)) | bytes) & at(0x8080'8080);
  return (tops * at(0x0020'4081)) >> at(28);
}

// Packs the flags from `first` on, of which `left` remain.
Value PackWord(DispatchWriter& writer, const Tensor& flags, bool is_aligned, Value first,
               Value left) {
  ir::Builder& b = writer.builder();
  const Value word = b.Variable(b.Number(kFlagWord, 0));
  const auto add = [&](Value bits, Value place) {
    b.Set(word, b.Get(word) | (bits << Convert(place, kFlagWord)));
  };
  const auto by_fours = [&] {
    for (int i = 0; i < kFlagsInWord; i += 4) {
      const Value index = IndexAdd(first >> writer.Index(2), writer.Index(i / 4));
      add(NonzeroBytes(writer.Load({flags.storage, kFlagWord}, index)), writer.Index(i));
    }
  };
  const auto one_by_one = [&] {
    tiles::Repeat(Min(left, writer.Index(kFlagsInWord)),
                  [&](Value i) { add(Convert(writer.Load(flags, first + i), kFlagWord), i); });
  };
  is_aligned ? b.If(left >= writer.Index(kFlagsInWord), by_fours, one_by_one) : one_by_one();
  return b.Get(word);
}

// Some of the words, as a matrix with a row for each and a column for each of its first bits.
struct FlagMatrix {
  FlagMatrix(Graph& graph, const Marks& marks, int64_t first, int64_t words, int64_t bits) {
    const auto as_column = [&](const Tensor& vector) {
      return WithNewAxis(Sliced(vector, 0, first, first + words), 1);
    };
    const Input word = {as_column(marks.flags), kFlagWord};
    const Input bit = {graph.Iota(bits), kFlagWord};
    const DType type = marks.running.dtype;
    is_set = Compute(
        graph, DType::kBool, {word, bit},
        [](E x) { return ((x[0] >> x[1]) & x[0].Like(1)) != x[0].Like(0); }, 3);
    const ElementFunction count_before = [](E x) {
      return x[2] - Convert(CountBits(x[0] >> x[1]), x[2].type());
    };
    set_before =
        Compute(graph, type, {word, bit, {as_column(marks.running), type}}, count_before, 14);
  }
  FlagMatrix(Graph& graph, const Marks& marks)
      : FlagMatrix(graph, marks, 0, marks.flags.shape()[0], kFlagsInWord) {}

  Tensor is_set;
  Tensor set_before;  // in the whole mask
};

}  // namespace

Marks MarkInKernels(Graph& graph, const Tensor& flags) {
  const int64_t length = flags.shape()[0];
  const Layout layout = {{CeilDivide(length, kFlagsInWord)}, {1}};
  const DType type = IndexTypeFor(length);
  const Tensor bytes = flags.layout.strides[0] == 1 ? flags : graph.Copy(flags, {{length}, {1}});
  const Tensor words = graph.Temporary(kFlagWord, layout);
  const Tensor counts = graph.Temporary(type, layout);
  const int group_size = GroupSizeFor(graph.device());
  const auto make = [=](std::span<const Storage> storages) {
    DispatchWriter writer(storages, group_size, IndexTypeFor(storages, {&bytes, 1}, length));
    const Value i = writer.ItemNumber();
    writer.builder().If(i < writer.Size(layout.count()), [&] {
      const Value position = i * writer.Index(kFlagsInWord);
      const bool is_aligned =
          storages[bytes.storage].is_vector_aligned && bytes.layout.offset % 4 == 0;
      const Value word =
          PackWord(writer, bytes, is_aligned, writer.Size(bytes.layout.offset) + position,
                   writer.Size(length) - position);
      writer.Store(words, i, word);
      writer.Store(counts, i, Convert(CountBits(word), type));
    });
    return std::move(writer).Finish(CeilDivide(layout.count(), group_size),
                                    0.2 * static_cast<double>(length));
  };
  graph.Add(Routine{{bytes}, {words, counts}, make});
  return {words, Scan(graph, counts, 0, ir::Op::kAdd, type)};
}

Tensor RunningCountsInKernels(Graph& graph, const Marks& marks) {
  const FlagMatrix matrix(graph, marks);
  const DType type = marks.running.dtype;
  return Flattened(graph, Compute(graph, type, type, {matrix.set_before, matrix.is_set},
                                  [](E x) { return x[0] + x[1]; }));
}

// A last, partial word goes by itself, since there are no rows for the rest of its bits.
void CompressInKernels(Graph& graph, const Marks& marks, const Tensor& rows, const Tensor& packed) {
  const int64_t width = rows.shape()[1];
  const DType type = IndexTypeFor(packed.layout.count());
  const auto compress = [&](int64_t first, int64_t words, int64_t bits) {
    if (words * bits == 0) return;
    const FlagMatrix matrix(graph, marks, first, words, bits);
    const int64_t start = first * kFlagsInWord;
    const Tensor values = WithSplitAxis(Sliced(rows, 0, start, start + (words * bits)), 0, bits);
    const Tensor offsets = Compute(graph, type, type, {matrix.set_before, width}, MultiplyFactors);
    graph.Scatter(packed.WithLayout({values.shape(), {0, 0, 1}}), WithNewAxis(offsets, 2),
                  {values, values.dtype}, WithNewAxis(matrix.is_set, 2));
  };
  const int64_t whole_words = rows.shape()[0] / kFlagsInWord;
  compress(0, whole_words, kFlagsInWord);
  compress(whole_words, 1, rows.shape()[0] % kFlagsInWord);
}

void ListPositionsInKernels(Graph& graph, const Marks& marks, const Tensor& positions) {
  const FlagMatrix matrix(graph, marks);
  const Tensor all = WithSplitAxis(graph.Iota(matrix.is_set.layout.count()), 0, kFlagsInWord);
  graph.Scatter(positions.WithLayout({all.shape(), {0, 0}}), matrix.set_before,
                {all, positions.dtype}, matrix.is_set);
}

}  // namespace sw
