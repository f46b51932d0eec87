#include "core/algorithms/join_host.h"

#include <algorithm>
#include <cstring>

#include "core/compiler/codegen/host_routine.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// With fewer pieces, or larger ones, the time to make their kernels does not matter.
constexpr size_t kFewestPieces = 16;
constexpr int64_t kMostPieceBytes = 16 << 10;
constexpr size_t kPiecesInBatch = 32;

// Rows of contiguous bytes. All numbers count bytes, except that of the rows.
struct RowCopy {
  int64_t source_offset;
  int64_t target_offset;
  int64_t source_stride;
  int64_t target_stride;
  int32_t rows;
  int32_t row_bytes;
};

// Binding 0 is the target, and the sources follow.
struct Batch {
  size_t count;
  std::array<RowCopy, kPiecesInBatch> copies;
};

void CopyBatch(const Batch& batch, void* const* bindings, int64_t /*group*/) {
  for (size_t i = 0; i < batch.count; ++i) {
    const RowCopy& copy = batch.copies[i];
    std::byte* target = static_cast<std::byte*>(bindings[0]) + copy.target_offset;
    const std::byte* source = static_cast<const std::byte*>(bindings[i + 1]) + copy.source_offset;
    for (int64_t row = 0; row < copy.rows; ++row) {
      std::memcpy(target + (row * copy.target_stride), source + (row * copy.source_stride),
                  copy.row_bytes);
    }
  }
}

// Nothing if the piece is large, or needs more than a copy of rows: a conversion, which for bools
// makes each byte 0 or 1, or a computation that could be fused with the copy.
std::optional<RowCopy> AsRowCopy(const Graph& graph, const Tensor& piece, const Tensor& place) {
  constexpr int64_t kMostRows = 128;  // A kernel copies short rows faster.
  const int64_t size = ItemSize(piece.dtype);
  const int64_t count = piece.layout.count();
  if (!graph.storages()[piece.storage].is_external || piece.dtype != place.dtype ||
      piece.dtype == DType::kBool || count == 0 || count > kMostPieceBytes / size) {
    return std::nullopt;
  }
  RowCopy copy{piece.layout.offset * size, place.layout.offset * size, 0, 0, 1,
               static_cast<int32_t>(size)};
  const Dims order = MemoryOrder(place.layout);
  for (size_t i = order.size(); i-- > 0;) {
    const auto extent = static_cast<int32_t>(piece.shape()[order[i]]);
    if (extent == 1) continue;
    const int64_t from = piece.layout.strides[order[i]] * size;
    const int64_t to = place.layout.strides[order[i]] * size;
    if (copy.rows == 1 && from == copy.row_bytes && to == copy.row_bytes) {
      copy.row_bytes *= extent;
      continue;
    }
    if (copy.rows == 1) {
      copy.source_stride = from;
      copy.target_stride = to;
    }
    if (from != copy.rows * copy.source_stride || to != copy.rows * copy.target_stride) {
      return std::nullopt;
    }
    copy.rows *= extent;
  }
  return copy.rows <= kMostRows ? std::optional(copy) : std::nullopt;
}

void AddBatch(Graph& graph, const Tensor& whole, const Batch& batch, std::vector<Tensor> sources) {
  constexpr double kBytesPerNanosecond = 16;
  std::vector<Dispatch::Binding> bindings = {{whole.storage, SW_ACCESS_WRITE}};
  double cost = 0;
  for (size_t i = 0; i < batch.count; ++i) {
    bindings.push_back({sources[i].storage, SW_ACCESS_READ});
    cost += batch.copies[i].rows * (1 + (batch.copies[i].row_bytes / kBytesPerNanosecond));
  }
  graph.Add(Routine{std::move(sources), {whole}, [=](std::span<const Storage> /*storages*/) {
                      return HostRoutine(CopyBatch, batch, bindings, 1, cost);
                    }});
}

// How many pieces one routine may take; 0 if none should.
size_t BatchSize(const DeviceTraits& device, size_t piece_count) {
  constexpr int64_t kOtherArguments = 2;  // the target and the constants
  if (!device.is_host() || piece_count < kFewestPieces) return 0;
  const int64_t room = (device.max_argument_bytes / int64_t{sizeof(void*)}) - kOtherArguments;
  return std::clamp<int64_t>(room, 0, kPiecesInBatch);
}

}  // namespace

void AssignPieces(Graph& graph, const Tensor& whole, std::span<const Tensor> pieces,
                  const std::function<Tensor(const Tensor& piece)>& next_place) {
  const size_t batch_size = BatchSize(graph.device(), pieces.size());
  Batch batch{};
  std::vector<Tensor> sources;
  const auto flush = [&] {
    batch.count = sources.size();
    if (batch.count > 0) AddBatch(graph, whole, batch, std::exchange(sources, {}));
  };
  for (const Tensor& piece : pieces) {
    const Tensor place = next_place(piece);
    const auto copy = batch_size > 0 ? AsRowCopy(graph, piece, place) : std::nullopt;
    if (!copy) {
      graph.Assign(place, piece);
      continue;
    }
    batch.copies[sources.size()] = *copy;
    sources.push_back(piece);
    if (sources.size() == batch_size) flush();
  }
  flush();
}

}  // namespace sw
