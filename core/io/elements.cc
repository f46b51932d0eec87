#include "core/io/elements.h"

#include <algorithm>
#include <bit>

#include "core/device/device.h"
#include "core/function/transfers.h"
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

// Misaligned elements would slow every kernel, and other libraries may not take them.
bool CanBeMapped(const ArrayInFile& array) {
  const StoredArray& stored = array.stored;
  return array.offset % ItemSize(stored.dtype) == 0 && !stored.big_endian && stored.size() > 0;
}

Ref<View> MapArray(const std::shared_ptr<std::byte>& mapping, const ArrayInFile& array,
                   Device& device) {
  using Share = std::shared_ptr<std::byte>;
  const StoredArray& stored = array.stored;
  Ref<Buffer> buffer =
      Buffer::Wrap(device, mapping.get() + array.offset, stored.size(), /*read_only=*/false);
  buffer->allocation().SetDeleter([](void* share) { delete static_cast<Share*>(share); },
                                  new Share(mapping));
  return View::Create(std::move(buffer), stored.dtype, stored.layout, 0, /*read_only=*/false);
}

// The memory of a new array, ready to be written. Null if the host cannot address it.
std::byte* HostAddressForWriting(const View& view) {
  Allocation& memory = view.buffer().allocation();
  if (memory.host_address() != nullptr) memory.WaitForHost(SW_ACCESS_WRITE);
  return memory.host_address();
}

}  // namespace

std::string ReadStart(const InputFile& file) {
  std::string start(std::min<uint64_t>(file.size(), 32), '\0');
  file.Read(0, std::as_writable_bytes(std::span(start)));
  if (start.empty()) Fail(SW_INVALID_ARGUMENT, "the file is empty");
  if (start.starts_with("version https://git-lfs")) {
    Fail(SW_INVALID_ARGUMENT, "it is a Git LFS pointer, not the file that it stands for");
  }
  return start;
}

Source SourceAt(const InputFile& file, uint64_t& offset) {
  return [&file, &offset](std::span<std::byte> bytes) {
    file.Read(offset, bytes);
    offset += bytes.size();
  };
}

Ref<View> ReadArray(const Source& source, const StoredArray& stored, Device& device) {
  Ref<View> view = View::Allocate(device, stored.dtype, stored.layout);
  const uint64_t size = stored.size();
  std::byte* const direct = HostAddressForWriting(*view);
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

void CheckFitsMemory(uint64_t bytes, const Device& device, bool could_map) {
  const DeviceTraits& traits = device.traits();
  // A GPU refuses an allocation itself, whereas the host's succeed until their pages are touched.
  if (!traits.host_memory || traits.memory_bytes <= 0) return;
  if (std::cmp_greater(bytes, traits.memory_bytes)) {
    Fail(SW_OUT_OF_MEMORY, "its arrays need ", bytes, " bytes, but ", device.name(), " has ",
         traits.memory_bytes, could_map ? "; map it with mmap=True, or SW_LOAD_MMAP in C" : "");
  }
}

std::vector<Ref<View>> LoadArrays(const InputFile& file, std::span<const ArrayInFile> arrays,
                                  const LoadOptions& options) {
  Device& device = options.device;
  const auto mapping = options.maps() && file.size() >= kSmallestMappedFile ? file.Map() : nullptr;
  const auto is_mapped = [&](const ArrayInFile& array) { return mapping && CanBeMapped(array); };
  uint64_t bytes_to_read = 0;
  for (const ArrayInFile& array : arrays)
    bytes_to_read += is_mapped(array) ? 0 : array.stored.size();
  CheckFitsMemory(bytes_to_read, device, /*could_map=*/!options.may_map);

  std::vector<Ref<View>> views;
  views.reserve(arrays.size());
  // What goes straight into a CPU's arrays is read last, so that threads share small arrays too.
  std::vector<InputFile::Range> ranges;
  for (const ArrayInFile& array : arrays) {
    const StoredArray& stored = array.stored;
    if (is_mapped(array)) {
      views.push_back(MapArray(mapping, array, device));
    } else if (device.traits().host_memory && !stored.big_endian) {
      views.push_back(View::Allocate(device, stored.dtype, stored.layout));
      ranges.push_back({array.offset, {HostAddressForWriting(*views.back()), stored.size()}});
    } else {
      uint64_t offset = array.offset;
      views.push_back(ReadArray(SourceAt(file, offset), stored, device));
    }
  }
  file.ReadRanges(ranges, device.traits().compute_units);
  return views;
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

void AppendPieces(OutputFile& file, Pieces pieces) {
  for (auto piece = pieces.Next(); !piece.empty(); piece = pieces.Next()) file.Append(piece);
}

}  // namespace sw::io
