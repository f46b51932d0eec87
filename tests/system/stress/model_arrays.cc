// The model's calls on buffers and views.

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstring>

#include "tests/system/stress/model.h"

namespace stridewise::test {

Model::Dims Model::KnownView::Places() const {
  Dims places;
  for (int64_t row = 0; row < shape[0]; ++row) {
    for (int64_t column = 0; column < shape[1]; ++column) {
      places.push_back(offset + (((row * strides[0]) + (column * strides[1])) * item_size));
    }
  }
  return places;
}

Model::Values Model::KnownView::Get() const {
  Values values;
  for (const int64_t place : Places()) {
    std::memcpy(&values.emplace_back(), &memory->bytes[place], item_size);
  }
  return values;
}

bool Model::KnownView::Interleaves() const {
  const auto clears = [&](int outer, int inner) {
    const int64_t span = std::abs(strides[inner]) * (shape[inner] - 1);
    return (shape[inner] == 1 || span > 0) &&
           (shape[outer] == 1 || std::abs(strides[outer]) > span);
  };
  return shape[0] * shape[1] > 0 && !clears(0, 1) && !clears(1, 0);
}

void Model::Verify(const KnownBuffer& buffer) {
  Bytes bytes(buffer.memory->bytes.size());
  Check(sw_buffer_read(buffer.handle, 0, bytes.data(), bytes.size()));
  Require(bytes == buffer.memory->bytes, "a buffer has its bytes");
}

void Model::Verify(const KnownView& view) {
  Require(Shape(view.handle) == view.shape, "a view has its shape");
  if (view.item_size == 4) {
    Require(ToHost<uint32_t>(view.handle) == view.Get(), "a view has its words");
  } else {
    const Bytes bytes = ToHost<uint8_t>(view.handle);
    Require(Values(bytes.begin(), bytes.end()) == view.Get(), "a view has its bytes");
  }
}

Model::Bytes Model::RandomBytes(uint64_t size) {
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random_.Between(0, 255));
  return bytes;
}

Model::Range Model::RandomRange(const Memory& memory) {
  const int64_t size = std::ssize(memory.bytes);
  const int64_t offset = random_.Between(0, size);
  const auto length = static_cast<uint64_t>(random_.Between(0, size - offset));
  if (random_.OneIn(20)) return {UINT64_MAX - random_.Between(0, 8), length};
  return {static_cast<uint64_t>(random_.OneIn(10) ? size + 1 - length : offset), length};
}

void Model::NewBuffer() {
  sw_device* device = random_.OneIn(6) ? other_ : device_;
  const auto memory = std::make_shared<Memory>(
      Memory{device, RandomBytes(random_.Between(0, random_.OneIn(8) ? 5 : 700))});
  const uint64_t size = memory->bytes.size();
  Buffer buffer;
  if (Query(device, "host_memory") != 0 && random_.OneIn(3)) {
    Lent& lent = lent_.emplace_back(Lent{memory->bytes});
    memory->read_only = random_.OneIn(3);
    const auto count = [](void* owner) {
      ++static_cast<Lent*>(owner)->deletions;
      static_cast<Lent*>(owner)->bytes = Bytes();
    };
    Check(sw_buffer_wrap(device, lent.bytes.data(), size, memory->read_only ? SW_FLAG_READ_ONLY : 0,
                         count, &lent, buffer.out()));
  } else {
    Check(sw_buffer_allocate(device, size, buffer.out()));
    Check(sw_buffer_write(buffer, 0, memory->bytes.data(), size));
  }
  buffers_.push_back({buffer, memory});
}

void Model::ReadOrWrite() {
  const auto& [buffer, memory] = random_.Among(buffers_);
  const auto [offset, length] = RandomRange(*memory);
  const std::pair outside(!memory->Has(offset, length), SW_OUT_OF_RANGE);
  Bytes bytes = RandomBytes(length);
  if (random_.OneIn(2)) {
    if (!Succeeds(sw_buffer_read(buffer, offset, bytes.data(), length), {outside})) return;
    Require(std::equal(bytes.begin(), bytes.end(), memory->bytes.data() + offset),
            "a read gives the bytes");
  } else if (Succeeds(sw_buffer_write(buffer, offset, bytes.data(), length),
                      {outside, {memory->read_only, SW_READ_ONLY}})) {
    std::copy_n(bytes.data(), length, memory->bytes.data() + offset);
  }
}

void Model::Fill() {
  const auto& [buffer, memory] = random_.Among(buffers_);
  auto [offset, length] = RandomRange(*memory);
  const uint32_t size = random_.OneIn(10) ? 3 : 1 << random_.Between(0, 3);
  if (!random_.OneIn(10)) length -= length % size;
  const Bytes pattern = RandomBytes(size);
  sw_queue* queue = RandomQueue();
  if (Succeeds(sw_buffer_fill(queue, buffer, offset, length, pattern.data(), size),
               {{size == 3 || length % size != 0 || IsForeign(queue, *memory), SW_INVALID_ARGUMENT},
                {!memory->Has(offset, length), SW_OUT_OF_RANGE},
                {memory->read_only, SW_READ_ONLY}})) {
    for (uint64_t i = 0; i < length; ++i) memory->bytes[offset + i] = pattern[i % size];
  }
}

void Model::Copy() {
  const KnownBuffer& source = random_.Among(buffers_);
  const KnownBuffer& target = random_.OneIn(3) ? source : random_.Among(buffers_);
  const Range from = RandomRange(*source.memory);
  const Range to = RandomRange(*target.memory);
  const uint64_t length = std::min(from.length, to.length);
  const bool fits =
      source.memory->Has(from.offset, length) && target.memory->Has(to.offset, length);
  sw_queue* queue = RandomQueue();
  if (Succeeds(sw_buffer_copy(queue, source.handle, from.offset, target.handle, to.offset, length),
               {{!fits, SW_OUT_OF_RANGE},
                {target.memory->read_only, SW_READ_ONLY},
                {IsForeign(queue, *target.memory), SW_INVALID_ARGUMENT}})) {
    const Bytes before = source.memory->bytes;
    std::copy_n(before.data() + from.offset, length, target.memory->bytes.data() + to.offset);
  }
}

void Model::Map() {
  const auto& [buffer, memory] = random_.Among(buffers_);
  const auto [offset, length] = RandomRange(*memory);
  const auto access = static_cast<uint32_t>(random_.Between(0, 4));
  const bool writes = (access & SW_ACCESS_WRITE) != 0;
  void* data = nullptr;
  if (!Succeeds(sw_buffer_map(buffer, offset, length, access, &data),
                {{access % 4 == 0, SW_INVALID_ARGUMENT},
                 {!memory->Has(offset, length), SW_OUT_OF_RANGE},
                 {writes && memory->read_only, SW_READ_ONLY}})) {
    return;
  }
  auto* mapped = static_cast<uint8_t*>(data);
  uint8_t* known = memory->bytes.data() + offset;
  Require(access == SW_ACCESS_WRITE || std::equal(known, known + length, mapped),
          "a mapping shows the bytes");
  for (uint64_t i = 0; writes && i < length; i += 3) mapped[i] = ++known[i];
  Check(sw_buffer_unmap(buffer, data));
  Succeeds(sw_buffer_unmap(buffer, data), {{true, SW_INVALID_ARGUMENT}});
}

Model::KnownView Model::RandomView(const Dims& shape, int64_t item_size) {
  const auto& [buffer, memory] = random_.Among(buffers_);
  const int64_t step = random_.OneIn(2) ? 1 : random_.Between(-3, 3);
  Dims strides = {random_.OneIn(2) ? step * shape[1] : random_.Between(-9, 9), step};
  if (random_.OneIn(5)) strides = {1, shape[0]};
  const int64_t size = std::ssize(memory->bytes);
  const int64_t offset = random_.Between(0, size + 1) & (random_.OneIn(4) ? -1 : -4);
  const uint32_t flags = random_.OneIn(10) ? SW_FLAG_READ_ONLY : 0;
  KnownView view{{}, memory, item_size, shape, strides, offset, flags != 0 || memory->read_only};
  bool fits = offset <= size;
  for (const int64_t place : view.Places()) fits = fits && memory->Has(place, item_size);
  Succeeds(sw_view_create(buffer, view.dtype(), 2, shape.data(), strides.data(), offset, flags,
                          view.handle.out()),
           {{!fits, SW_OUT_OF_RANGE}});
  return view;
}

void Model::NewView() {
  const Dims shape = {random_.Between(random_.OneIn(8) ? 0 : 1, 5), random_.Between(1, 7)};
  KnownView view = RandomView(shape, random_.OneIn(2) ? 1 : 4);
  if (view.handle != nullptr) views_.push_back(std::move(view));
}

void Model::DeriveView() {
  const KnownView source = random_.Among(views_);
  KnownView view = source;
  if (random_.OneIn(3)) {
    Check(sw_view_transpose(source.handle, 2, nullptr, view.handle.out()));
    std::swap(view.shape[0], view.shape[1]);
    std::swap(view.strides[0], view.strides[1]);
  } else {
    // From one element on, to the end in the direction of the step.
    const auto axis = static_cast<int32_t>(random_.Between(-2, 2));
    const int64_t step = random_.Between(-2, 2);
    int64_t& extent = view.shape[axis & 1];
    const int64_t start = extent == 0 ? 0 : random_.Between(0, extent - 1);
    if (!Succeeds(sw_view_slice(source.handle, axis, start, step < 0 ? INT64_MIN : INT64_MAX, step,
                                view.handle.out()),
                  {{step == 0, SW_INVALID_ARGUMENT}, {axis == 2, SW_OUT_OF_RANGE}})) {
      return;
    }
    int64_t count = 0;
    for (int64_t i = start; i >= 0 && i < extent; i += step) ++count;
    extent = count;
    view.offset += start * view.strides[axis & 1] * view.item_size;
    view.strides[axis & 1] *= step;
  }
  if (random_.OneIn(2)) Verify(view);
  views_.push_back(view);
}

void Model::Adopt(const View& result, const KnownView& like, const Values& values) {
  sw_view_info info{.struct_size = sizeof info};
  sw_buffer_info buffer{.struct_size = sizeof buffer};
  Check(sw_view_describe(result, &info));
  Check(sw_buffer_describe(info.buffer, &buffer));
  Require(buffer.size == values.size() * like.item_size, "a new array is dense");
  const KnownView& view = views_.emplace_back(
      KnownView{result, std::make_shared<Memory>(Memory{info.device, Bytes(buffer.size)}),
                like.item_size, like.shape, Dims(info.strides, info.strides + 2), 0, false});
  const Dims places = view.Places();
  for (size_t i = 0; i < places.size(); ++i) {
    std::memcpy(&view.memory->bytes.at(places[i]), &values[i], view.item_size);
  }
  buffers_.push_back({Buffer::Retain(info.buffer), view.memory});
}

void Model::Compute() {
  const KnownView a = random_.Among(views_);
  KnownView b = RandomView(a.shape, a.item_size);
  if (b.handle == nullptr) b = a;
  const KnownView out = random_.OneIn(3) ? a : RandomView(a.shape, a.item_size);
  const bool writes = out.handle != nullptr;
  sw_queue* queue = RandomQueue();
  const bool mixes = a.memory->device != b.memory->device || IsForeign(queue, *a.memory) ||
                     (writes && out.memory->device != a.memory->device);
  const List results = MakeList();
  if (!Succeeds(sw_op_call("subtract", queue, MakeList(a.handle, b.handle), MakeList(out.handle),
                           results),
                {{mixes || (writes && out.Interleaves()), SW_INVALID_ARGUMENT},
                 {writes && out.read_only, SW_READ_ONLY}})) {
    return;
  }
  Values values = a.Get();
  const Values subtrahends = b.Get();
  for (size_t i = 0; i < values.size(); ++i) values[i] -= subtrahends[i];
  if (!writes) return Adopt(ViewAt(results, 0), a, values);
  const Dims places = out.Places();
  for (size_t i = 0; i < places.size(); ++i) {
    std::memcpy(&out.memory->bytes[places[i]], &values[i], out.item_size);
  }
}

// Out through DLPack and back in, perhaps on the other device.
void Model::Exchange() {
  KnownView view = random_.Among(views_);
  const sw_dlpack_device host{kDLCPU, 0};
  DLManagedTensorVersioned* tensor = nullptr;
  Check(sw_dlpack_export(view.handle, &host, SW_DLPACK_NEGATIVE_STRIDES, &tensor));
  const bool is_on_host = Query(view.memory->device, "host_memory") != 0;
  if (is_on_host) {
    Require(tensor->flags == (view.read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0),
            "host memory is shared, and read-only stays so");
  }
  View imported;
  constexpr uint32_t kBoth = SW_DLPACK_COPY_ALWAYS | SW_DLPACK_COPY_NEVER;
  Succeeds(sw_dlpack_import(tensor, device_, kBoth, imported.out()), {{true, SW_INVALID_ARGUMENT}});
  if (is_on_host && random_.OneIn(2)) {
    Check(sw_dlpack_import(tensor, view.memory->device, 0, view.handle.out()));
    views_.push_back(view);
    return;
  }
  tensor->flags = 0;
  Check(sw_dlpack_import(tensor, random_.OneIn(4) ? other_ : device_, SW_DLPACK_COPY_ALWAYS,
                         imported.out()));
  view.handle = imported;
  Verify(view);
}

}  // namespace stridewise::test
