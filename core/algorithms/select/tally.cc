#include "core/algorithms/select/tally.h"

#include "core/algorithms/workgroups.h"
#include "core/compiler/graph/conversion.h"

namespace sw {
namespace {

using ir::Value;

constexpr DType kWord = DType::kUint32;
// More local memory for each of a GPU's workgroups would lower occupancy too far.
constexpr int64_t kLocalBytes = 32 << 10;
// Private tables have this size or the largest, so that few kernels serve all numbers of bins.
constexpr int64_t kSmallTableWords = 1024;
constexpr int kHostLanes = 1024;

struct Tiling {
  int64_t rows;
  int64_t length;
  int64_t bins;
  int words;  // of a bin
  int group_size;
  int loads;            // that a work-item has in flight
  int64_t local_words;  // 0 without a private table
  int64_t chunk_length;

  int64_t chunks() const { return CeilDivide(length, chunk_length); }
};

int64_t LocalBytesOf(const DeviceTraits& device) {
  return device.is_host() ? device.max_local_memory_bytes
                          : std::min(kLocalBytes, device.max_local_memory_bytes);
}

Tiling TilingFor(const Tally& tally, const DeviceTraits& device) {
  const Tensor& table = tally.table;
  const int64_t table_words = table.layout.count() / table.shape()[0] * ItemSize(table.dtype) / 4;
  Tiling tiling{.rows = table.shape()[0],
                .length = tally.matrices[0].shape()[1],
                .bins = table.shape()[1],
                .words = static_cast<int>(table_words / table.shape()[1]),
                .group_size = GroupSizeFor(device),
                .loads = 4};
  if (device.is_host()) {
    tiling.group_size = static_cast<int>(std::min<int64_t>(kHostLanes, device.workgroup_budget));
    tiling.loads = 1;
  }
  if (4 * table_words <= MostPrivateBytes(device, tiling.length)) {
    const int64_t most = LocalBytesOf(device) / 4;
    tiling.local_words = table_words <= kSmallTableWords ? std::min(kSmallTableWords, most) : most;
  }
  // Chunks keep all compute units busy, outweigh their private tables, and bound a work-item's
  // loop. The atomics that add a private table to the shared one cost more on the CPU.
  const int64_t share =
      tiling.rows * tiling.length / (8 * std::max<int64_t>(device.compute_units, 1));
  const int64_t least = tiling.local_words > 0 ? (device.is_host() ? 8 : 2) * table_words : 0;
  const int64_t wanted = std::max(share, least);
  const int64_t step = int64_t{tiling.group_size} * tiling.loads;
  tiling.chunk_length = step * std::clamp<int64_t>(wanted / step, 4, 512 / tiling.loads);
  return tiling;
}

class TallyWriter {
 public:
  TallyWriter(const Tally& tally, const Tiling& tiling, std::span<const Storage> storages,
              DType index_type)
      : tally_(tally),
        tiling_(tiling),
        writer_(storages, tiling.group_size, index_type),
        b_(writer_.builder()),
        item_(b_.LocalId(index_type)),
        bins_(writer_.Size(tiling.bins)),
        shared_{tally.kind, false, static_cast<uint32_t>(writer_.Binding(tally.table.storage))} {}

  Dispatch Write() && {
    const Value chunks = writer_.Size(tiling_.chunks());
    const Value row = writer_.GroupNumber() / chunks;
    const Value start = writer_.GroupNumber() % chunks * writer_.Size(tiling_.chunk_length);
    if (tiling_.local_words == 0) {
      AddChunk(row, start, shared_, row * bins_);
    } else {
      AddChunkThroughPrivateTable(row, start);
    }
    return std::move(writer_).Finish(tiling_.rows * tiling_.chunks(),
                                     2 * static_cast<double>(tiling_.rows * tiling_.length));
  }

 private:
  // Writes a loop in which all work-items take the same steps, `step` apart and below `count`.
  void ForSteps(Value count, int64_t step, const std::function<void(Value)>& body) {
    const Value next = b_.Variable(writer_.Index(0));
    b_.While([&] { return b_.Get(next) < count; },
             [&] {
               body(IndexAdd(b_.Get(next), item_));
               b_.Set(next, b_.Get(next) + writer_.Index(step));
             });
  }

  void ForEachBin(const std::function<void(Value)>& body) {
    ForSteps(bins_, tiling_.group_size, [&](Value bin) { b_.If(bin < bins_, [&] { body(bin); }); });
  }

  Value WordIndex(Value bin, int word) {
    return IndexAdd(IndexMul(bin, writer_.Index(tiling_.words)), writer_.Index(word));
  }

  // The old value of each word tells whether this addition is the one that carries out of it.
  void Update(ir::Atomic table, Value bin, std::span<const Value> words) {
    if (table.kind == ir::Atomic::Kind::kMax && !table.is_local) {
      // Few words raise a maximum, and a load is much cheaper than an atomic.
      const Value known = b_.Load(kWord, static_cast<int>(table.array), bin);
      return b_.If(known < words[0], [&] { b_.AtomicUpdate(table, bin, words[0]); });
    }
    Value carry;
    for (int i = 0; i < tiling_.words; ++i) {
      Value addend = std::cmp_less(i, words.size()) ? words[i] : b_.Number(kWord, 0);
      if (carry.exists()) addend = addend + carry;
      const auto update = [&] { return b_.AtomicUpdate(table, WordIndex(bin, i), addend); };
      if (i + 1 == tiling_.words) {
        i == 0 ? static_cast<void>(update()) : b_.If(addend != addend.Like(0), update);
        return;
      }
      Value wraps = update() + addend < addend;
      if (carry.exists()) wraps = wraps | (addend < carry);
      carry = Convert(wraps, kWord);
    }
  }

  // Returns what loads the element at a position of the chunk, if a condition holds.
  std::function<Value(Value, Value)> Loader(const Tensor& matrix, Value row, Value start) {
    const Layout& layout = matrix.layout;
    const Value stride =
        layout.strides[1] == 1 ? writer_.Index(1) : writer_.Size(layout.strides[1]);
    const Value first =
        writer_.Size(layout.offset) + (row * writer_.Size(layout.strides[0])) + (start * stride);
    return [this, &matrix, first, stride](Value i, Value condition) {
      return Widen(writer_.Load(matrix, IndexAdd(first, IndexMul(i, stride)), condition),
                   matrix.dtype);
    };
  }

  void AddChunk(Value row, Value start, ir::Atomic table, Value first_bin) {
    const Value count =
        Min(writer_.Size(tiling_.length) - start, writer_.Size(tiling_.chunk_length));
    std::vector<std::function<Value(Value, Value)>> loaders;
    loaders.reserve(tally_.matrices.size());
    for (const Tensor& matrix : tally_.matrices) loaders.push_back(Loader(matrix, row, start));
    const TallyEntryOf entry_of = tally_.begin(writer_, row);
    ForSteps(count, int64_t{tiling_.group_size} * tiling_.loads, [&](Value first) {
      const auto position = [&](int64_t i) {
        return IndexAdd(first, writer_.Index(i * tiling_.group_size));
      };
      std::vector<std::vector<Value>> elements(tiling_.loads);
      for (int i = 0; i < tiling_.loads; ++i) {
        for (const auto& load : loaders)
          elements[i].push_back(load(position(i), position(i) < count));
      }
      for (int i = 0; i < tiling_.loads; ++i) {
        TallyEntry entry = entry_of(elements[i]);
        if (entry.words.empty()) entry.words = {b_.Number(kWord, 1)};
        b_.If((position(i) < count) & entry.is_counted,
              [&] { Update(table, IndexAdd(first_bin, entry.bin), entry.words); });
      }
    });
  }

  void AddChunkThroughPrivateTable(Value row, Value start) {
    const int array = b_.AddLocalArray(kWord, tiling_.local_words);
    const Value zero = b_.Number(kWord, 0);
    ForEachBin([&](Value bin) {
      for (int i = 0; i < tiling_.words; ++i) b_.LocalStore(array, WordIndex(bin, i), zero);
    });
    b_.Barrier();
    AddChunk(row, start, {tally_.kind, true, static_cast<uint32_t>(array)}, writer_.Index(0));
    b_.Barrier();
    ForEachBin([&](Value bin) {
      std::vector<Value> words(tiling_.words);
      Value bits = zero;
      for (int i = 0; i < tiling_.words; ++i) {
        words[i] = b_.LocalLoad(array, WordIndex(bin, i));
        bits = bits | words[i];
      }
      b_.If(bits != zero, [&] { Update(shared_, IndexAdd(row * bins_, bin), words); });
    });
  }

  const Tally& tally_;
  const Tiling& tiling_;
  DispatchWriter writer_;
  ir::Builder& b_;
  const Value item_;
  const Value bins_;
  const ir::Atomic shared_;
};

}  // namespace

void AddTally(Graph& graph, const Tally& tally) {
  const Tiling tiling = TilingFor(tally, graph.device());
  std::vector<Tensor> reads = tally.matrices;
  reads.insert(reads.end(), tally.reads.begin(), tally.reads.end());
  reads.push_back(tally.table);
  const auto make = [=](std::span<const Storage> storages) {
    const int64_t largest = std::max(tiling.length, tiling.rows * tiling.bins * tiling.words);
    return TallyWriter(tally, tiling, storages, IndexTypeFor(storages, reads, largest)).Write();
  };
  graph.Add(Routine{reads, {tally.table}, make});
}

int64_t MostPrivateBytes(const DeviceTraits& device, int64_t length) {
  return std::min(LocalBytesOf(device) / 4, length) * 4;
}

Value FirstIndexWhere(Value low, Value high, const std::function<Value(Value)>& is_past) {
  ir::Builder& b = low.builder();
  const Value one = low.Like(1);
  const Value first = b.Variable(low);
  const Value last = b.Variable(high);
  b.While([&] { return b.Get(first) < b.Get(last); },
          [&] {
            const Value middle = b.Get(first) + ((b.Get(last) - b.Get(first)) >> one);
            const Value holds = is_past(middle);
            b.Set(first, Select(holds, b.Get(first), middle + one));
            b.Set(last, Select(holds, middle, b.Get(last)));
          });
  return b.Get(first);
}

}  // namespace sw
