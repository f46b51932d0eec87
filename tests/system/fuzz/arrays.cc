// Views and DLPack tensors with any layout. One that is taken must lie within its memory, and read
// as the bytes that its layout names.

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstring>

#include "stridewise/stridewise.hpp"
#include "tests/system/fuzz/targets.h"

namespace stridewise::fuzz {
namespace {

using Numbers = std::vector<int64_t>;
using Wide = __int128;

constexpr int64_t kArenaBytes = 1000;

// A byte is a small number, or else starts a power of two or its neighbour. The end gives zeros.
class Reader {
 public:
  explicit Reader(std::string_view input) : input_(input) {}

  bool is_empty() const { return input_.empty(); }

  int64_t Next() {
    const int64_t first = Byte();
    if (first >= -100) return first;
    const uint64_t near = (uint64_t{1} << (Byte() & 63)) + (first % 3) + 1;
    return static_cast<int64_t>(first % 2 == 0 ? near : -near);
  }
  int32_t NextInt() { return static_cast<int32_t>(Next()); }
  // As many as the library may look at.
  Numbers Next(int32_t rank) {
    Numbers numbers(rank < 0 || rank > SW_MAX_RANK ? 0 : rank);
    for (int64_t& number : numbers) number = Next();
    return numbers;
  }

 private:
  int64_t Byte() {
    if (input_.empty()) return 0;
    const auto byte = static_cast<int8_t>(input_[0]);
    input_.remove_prefix(1);
    return byte;
  }

  std::string_view input_;
};

std::string Encode(std::initializer_list<int> numbers) { return {numbers.begin(), numbers.end()}; }

bool Accepts(sw_status* status) {
  const sw_code code = sw_status_code(status);
  sw_status_release(status);
  Require(code != SW_INTERNAL, "a refusal has a proper code");
  return code == SW_OK;
}

std::vector<uint8_t> NewArena() {
  std::vector<uint8_t> bytes(kArenaBytes);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(i % 251);
  return bytes;
}

struct Strided {
  Numbers shape;
  Numbers strides;
  Wide offset;
  int64_t item_size;

  static Strided Of(const sw_view* view) {
    sw_view_info info{.struct_size = sizeof info};
    Check(sw_view_describe(view, &info));
    return {Shape(view), Numbers(info.strides, info.strides + info.rank), info.byte_offset,
            SW_DTYPE_BITS(info.dtype) / 8};
  }

  // Saturates.
  int64_t Count() const {
    Wide count = 1;
    for (const int64_t extent : shape) count = std::clamp<Wide>(count * extent, 0, INT32_MAX);
    return static_cast<int64_t>(count);
  }

  bool IsInArena() const {
    if (Count() == 0) return true;
    Wide low = offset;
    Wide high = offset + item_size;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const Wide reach = Wide{strides[axis]} * (shape[axis] - 1);
      (reach < 0 ? low : high) += std::clamp<Wide>(reach, INT64_MIN, INT64_MAX) * item_size;
    }
    return low >= 0 && high <= kArenaBytes;
  }

  void Compare(sw_view* view, const std::vector<uint8_t>& arena) const {
    Require(Shape(view) == shape, "the view has its shape");
    if (Count() > 4096) return;
    std::vector<uint8_t> bytes(Count() * item_size);
    Check(sw_view_read(view, bytes.data(), bytes.size()));
    for (int64_t i = 0; i < Count(); ++i) {
      auto place = static_cast<int64_t>(offset);
      int64_t rest = i;
      for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        place += rest % shape[axis] * strides[axis] * item_size;
      }
      Require(std::memcmp(&bytes[i * item_size], &arena.at(place), item_size) == 0,
              "each element is the one that the layout names");
    }
  }
};

sw_status* Derive(Reader& reader, sw_view* view, sw_view** out) {
  const int64_t kind = reader.Next() & 3;
  const int32_t rank = reader.NextInt();
  const Numbers numbers = reader.Next(kind == 0 ? 3 : rank);
  switch (kind) {
    case 0: return sw_view_slice(view, rank, numbers[0], numbers[1], numbers[2], out);
    case 1: return sw_view_transpose(view, rank, numbers.data(), out);
    case 2: return sw_view_reshape(view, rank, numbers.data(), out);
    default: return sw_view_broadcast(view, rank, numbers.data(), out);
  }
}

// The dtype's code and bytes, rank, shape, strides, offset, and then views of that view.
bool RunView(std::string_view input) {
  Reader reader(input);
  std::vector<uint8_t> arena = NewArena();
  Buffer buffer;
  Check(sw_buffer_wrap(GetDevice("local-sync"), arena.data(), arena.size(), 0, nullptr, nullptr,
                       buffer.out()));
  const auto code = static_cast<uint8_t>(reader.Next());
  const auto item_size = static_cast<uint8_t>(reader.Next());
  const int32_t rank = reader.NextInt();
  Strided layout{reader.Next(rank), reader.Next(rank), static_cast<uint64_t>(reader.Next()),
                 item_size};
  View view;
  if (!Accepts(sw_view_create(buffer, SW_DTYPE(code, 8 * item_size), rank, layout.shape.data(),
                              layout.strides.data(), layout.offset, 0, view.out()))) {
    return false;
  }
  for (int step = 0; step < 8; ++step) {
    Require(layout.IsInArena(), "a view lies within its buffer");
    if (code != SW_DTYPE_CODE(SW_BOOL)) layout.Compare(view, arena);
    View derived;
    if (reader.is_empty()) break;
    if (!Accepts(Derive(reader, view, derived.out()))) return false;
    view = derived;
    layout = Strided::Of(view);
  }
  return true;
}

std::vector<std::string> ViewSeeds() {
  return {Encode({2, 4, 2, 3, 4, 4, 1, 8, 0, 1, 3, 0, -1, 1, 2, 1, 0}),
          Encode({0, 1, 3, 2, 3, 4, 12, 4, 1, 5, 2, 2, -1, 6, 3, 3, 5, 4, 6}),
          Encode({5, 16, 2, 0, -104, 40, -3, 7, 99, 2, 1, 0})};
}

// The fields of the tensor, in the order in which they are read here.
bool RunDlpack(std::string_view input) {
  Reader reader(input);
  std::vector<uint8_t> arena = NewArena();
  int deletions = 0;
  DLManagedTensorVersioned managed{
      .version = {static_cast<uint32_t>(reader.Next()), static_cast<uint32_t>(reader.Next())},
      .manager_ctx = &deletions,
      .deleter = [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      .flags = static_cast<uint64_t>(reader.Next()),
      .dl_tensor = {.data = arena.data(), .device = {kDLCPU, 0}}};
  DLTensor& tensor = managed.dl_tensor;
  const std::array device = {reader.NextInt(), reader.NextInt()};
  std::memcpy(&tensor.device, device.data(), sizeof tensor.device);
  tensor.dtype = {static_cast<uint8_t>(reader.Next()), static_cast<uint8_t>(reader.Next()),
                  static_cast<uint16_t>(reader.Next())};
  tensor.ndim = reader.NextInt();
  Strided layout{reader.Next(tensor.ndim), reader.Next(tensor.ndim),
                 static_cast<uint64_t>(reader.Next()), tensor.dtype.bits / 8};
  const int64_t nulls = reader.Next();
  if ((nulls & 1) != 0) tensor.data = nullptr;
  tensor.shape = (nulls & 2) != 0 ? nullptr : layout.shape.data();
  tensor.strides = (nulls & 4) != 0 ? nullptr : layout.strides.data();
  tensor.byte_offset = layout.offset;
  uint64_t stride = 1;
  for (size_t axis = layout.shape.size(); tensor.strides == nullptr && axis-- > 0;) {
    layout.strides[axis] = static_cast<int64_t>(stride);
    stride *= layout.shape[axis];
  }
  // Nobody can tell that a producer lies about its memory, so such a tensor must not be read.
  const bool is_readable = layout.IsInArena() && layout.Count() <= 4096 && device[0] == kDLCPU;
  const uint32_t flags = is_readable ? reader.NextInt() : SW_DLPACK_COPY_NEVER;
  View view;
  const bool is_taken =
      Accepts(sw_dlpack_import(&managed, GetDevice("local-sync"), flags, view.out()));
  if (is_taken && is_readable && tensor.dtype.code != kDLBool) layout.Compare(view, arena);
  view = {};
  Require(deletions == (is_taken ? 1 : 0), "the deleter runs once, and only if it is ours");
  return is_taken;
}

std::vector<std::string> DlpackSeeds() {
  return {Encode({1, 3, 0, 1, 0, 2, 32, 1, 2, 3, 4, 4, 1, 8, 0, 0}),
          Encode({1, 0, 1, 1, 0, 0, 16, 1, 3, 2, 3, 4, -12, 1, 3, 99, 0, 1}),
          Encode({1, 1, 2, 1, 0, 4, 16, 1, 2, 0, -104, 33, 0, 0, 0, 5, 2})};
}

}  // namespace

Target ViewTarget() { return {"view", RunView, ViewSeeds}; }
Target DlpackTarget() { return {"dlpack", RunDlpack, DlpackSeeds}; }

}  // namespace stridewise::fuzz
