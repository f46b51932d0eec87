#include "core/io/elements.h"

#include <algorithm>
#include <bit>

#include "core/device/device.h"
#include "core/exchange/arrays.h"
#include "core/memory/transfer.h"

namespace sw::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kPieceBytes = 16 << 20;
// A smaller file is read about as quickly, and its arrays are then safe from changes to it.
constexpr uint64_t kSmallestMappedFile = 1 << 20;

template <size_t kWidth>
void ReverseEach(std::span<std::byte> bytes) {
  for (size_t i = 0; i < bytes.size(); i += kWidth) {
    std::ranges::reverse(bytes.subspan(i).first<kWidth>());
  }
}

void SwapBytes(std::span<std::byte> bytes, DType dtype) {
  const int width = ItemSize(PartOf(dtype));
  if (width == 2) ReverseEach<2>(bytes);
  if (width == 4) ReverseEach<4>(bytes);
  if (width == 8) ReverseEach<8>(bytes);
}

// The largest block of at most `most` elements that starts at a row-major position and covers whole
// inner axes. The position is 0 or the end of such a block.
Layout BlockAt(Layout layout, int64_t position, int64_t most) {
  int64_t inner = layout.count();
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    inner /= layout.shape[axis];
    const int64_t index = position / inner;
    position %= inner;
    layout.offset += index * layout.strides[axis];
    layout.shape[axis] = std::clamp<int64_t>(most / inner, 1, layout.shape[axis] - index);
    if (inner <= most) break;
  }
  return layout;
}

}  // namespace

Source SourceAt(const InputFile& file, uint64_t& offset) {
  return [&file, &offset](std::span<std::byte> bytes) {
    file.Read(offset, bytes);
    offset += bytes.size();
  };
}

Ref<View> ReadArray(const Source& source, const StoredArray& stored, Device& device) {
  Ref<View> view = View::Allocate(device, stored.dtype, stored.layout);
  const uint64_t size = stored.size();
  Allocation& memory = view->buffer().allocation();
  std::byte* const direct = memory.host_address();
  if (direct != nullptr) memory.WaitForHost(SW_ACCESS_WRITE);
  std::vector<std::byte> staged(direct != nullptr ? 0 : std::min(size, kPieceBytes));
  for (uint64_t done = 0; done < size; done += kPieceBytes) {
    const std::span piece(direct != nullptr ? direct + done : staged.data(),
                          std::min(size - done, kPieceBytes));
    source(piece);
    if (stored.big_endian) SwapBytes(piece, stored.dtype);
    if (direct == nullptr) WriteBuffer(view->buffer(), done, piece.data(), piece.size());
  }
  return view;
}

FileArrays::FileArrays(const InputFile& file, const LoadOptions& options)
    : file_(file), device_(options.device) {
  if (options.may_map && device_.traits().host_memory && file.size() >= kSmallestMappedFile) {
    mapping_ = file.Map();
  }
}

Ref<View> FileArrays::At(uint64_t offset, const StoredArray& stored) const {
  // Misaligned elements would slow every kernel, and other libraries may not take them.
  const bool is_aligned = offset % ItemSize(stored.dtype) == 0;
  if (!mapping_ || !is_aligned || stored.big_endian || stored.size() == 0) {
    return ReadArray(SourceAt(file_, offset), stored, device_);
  }
  using Share = std::shared_ptr<std::byte>;
  Ref<Buffer> buffer =
      Buffer::Wrap(device_, mapping_.get() + offset, stored.size(), /*read_only=*/false);
  buffer->allocation().SetDeleter([](void* share) { delete static_cast<Share*>(share); },
                                  new Share(mapping_));
  return View::Create(std::move(buffer), stored.dtype, stored.layout, 0, /*read_only=*/false);
}

Pieces::Pieces(Ref<View> view) : view_(std::move(view)) {}

std::span<const std::byte> Pieces::Next() {
  const Layout& layout = view_->layout();
  if (std::cmp_equal(done_, layout.count())) return {};
  const size_t item_size = ItemSize(view_->dtype());
  Allocation& memory = view_->buffer().allocation();
  if (IsRowMajor(layout)) host_ = HostAccess(memory);
  if (host_) {
    memory.WaitForHost(SW_ACCESS_READ);
    done_ = layout.count();
    return {host_.address() + view_->byte_offset(), done_ * item_size};
  }
  const Ref<View> block = view_->WithLayout(
      BlockAt(layout, static_cast<int64_t>(done_), static_cast<int64_t>(kPieceBytes / item_size)),
      /*read_only=*/true);
  piece_.resize(block->layout().count() * item_size);
  ReadView(*block, piece_.data(), piece_.size());
  done_ += block->layout().count();
  return piece_;
}

uint64_t WritePieces(const OutputFile& file, uint64_t offset, Pieces pieces) {
  for (auto piece = pieces.Next(); !piece.empty(); piece = pieces.Next()) {
    file.Write(offset, piece);
    offset += piece.size();
  }
  return offset;
}

}  // namespace sw::io
