#include "core/function/transfers.h"

#include <bit>
#include <cstring>

#include "core/device/device.h"
#include "core/function/function.h"
#include "core/memory/transfer.h"

namespace sw {
namespace {

Slot SlotOf(View& view) { return Ref<Object>::Retain(&view); }

void CheckByteCount(DType dtype, DimSpan shape, uint64_t size) {
  const uint64_t needed = ElementCount(shape) * ItemSize(dtype);
  if (size != needed) {
    Fail(SW_INVALID_ARGUMENT, "a ", Name(dtype), " array of shape ", ToString(shape), " has ",
         needed, " bytes, not ", size);
  }
}

Ref<View> Assign(const Queue* queue, View& target, const Slot& source) {
  const Slot destination = SlotOf(target);
  return RunOp("copy", {queue, {&source, 1}, {&destination, 1}});
}

}  // namespace

Ref<View> ViewFromHost(Device& device, DType dtype, DimSpan shape, const void* data,
                       uint64_t size) {
  CheckShape(shape, ItemSize(dtype));
  CheckByteCount(dtype, shape, size);
  Ref<View> view = View::Allocate(device, dtype, Layout::RowMajor(shape));
  WriteBuffer(view->buffer(), 0, data, size);
  return view;
}

void ReadView(View& view, void* data, uint64_t size) {
  CheckByteCount(view.dtype(), view.layout().shape, size);
  Ref<View> source = Ref<View>::Retain(&view);
  if (!IsRowMajor(view.layout())) {
    source = View::Allocate(view.device(), view.dtype(), Layout::RowMajor(view.layout().shape));
    Assign(TransferQueue(view.device()).get(), *source, SlotOf(view));
  }
  if (size > 0) ReadBuffer(source->buffer(), source->byte_offset(), data, size);
}

Ref<View> CopyToDevice(View& view, Device& device) {
  Ref<View> source = Ref<View>::Retain(&view);
  const Ref<Queue> queue = TransferQueue(view.device());
  if (!IsDense(view.layout())) {
    const Slot argument = SlotOf(view);
    source = RunOp("copy", {queue.get(), {&argument, 1}});
    if (&view.device() == &device) return source;
  }
  const Layout& layout = source->layout();
  Ref<View> target = View::Allocate(device, view.dtype(), DenseLike(layout));
  if (layout.count() > 0) {
    CopyBuffer(&view.device() == &device ? queue.get() : nullptr, source->buffer(),
               source->byte_offset(), target->buffer(), 0, source->span_length());
  }
  return target;
}

void CopyView(View& source, View& target) {
  const Ref<Queue> queue = TransferQueue(source.device());
  if (IsDense(source.layout())) {
    CopyBuffer(queue.get(), source.buffer(), source.byte_offset(), target.buffer(),
               target.byte_offset(), source.span_length());
  } else {
    Assign(queue.get(), target, SlotOf(source));
  }
}

void FillBuffer(const Queue* queue, Buffer& buffer, uint64_t offset, uint64_t length,
                const void* pattern, uint32_t pattern_size) {
  if (!std::has_single_bit(pattern_size) || pattern_size > sizeof(uint64_t)) {
    Fail(SW_INVALID_ARGUMENT, "a pattern has 1, 2, 4 or 8 bytes, not ", pattern_size);
  }
  if (length % pattern_size != 0) {
    Fail(SW_INVALID_ARGUMENT, "length ", length, " is no multiple of the pattern's ", pattern_size);
  }
  buffer.CheckAccess(offset, length, SW_ACCESS_WRITE);
  static_assert(std::endian::native == std::endian::little);
  uint64_t value = 0;
  std::memcpy(&value, pattern, pattern_size);
  const auto count = static_cast<int64_t>(length / pattern_size);
  const Ref<View> words =
      View::Create(Ref<Buffer>::Retain(&buffer), UnsignedOfBits(static_cast<int>(8 * pattern_size)),
                   {{count}, {1}}, offset, /*read_only=*/false);
  Assign(queue, *words, value);
}

}  // namespace sw
