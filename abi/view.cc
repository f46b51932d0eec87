#include "core/memory/view.h"

#include "abi/boundary.h"
#include "core/device/device.h"
#include "core/function/trace.h"
#include "core/function/transfers.h"

using namespace sw;
using namespace sw::abi;

namespace {

using Change = program::ViewChange::Kind;

DimSpan GetSpan(int32_t rank, const int64_t* values, const char* name) {
  if (rank < 0 || rank > SW_MAX_RANK) {
    Fail(SW_INVALID_ARGUMENT, "rank ", rank, " is outside 0 to ", SW_MAX_RANK);
  }
  CheckData(values, rank, name);
  return {values, static_cast<size_t>(rank)};
}

Dims GetDims(int32_t rank, const int64_t* values, const char* name) {
  const DimSpan dims = GetSpan(rank, values, name);
  return {dims.begin(), dims.end()};
}

Layout GetRowMajor(DType dtype, int32_t rank, const int64_t* shape) {
  const Dims extents = GetDims(rank, shape, "shape");
  CheckShape(extents, ItemSize(dtype));
  return Layout::RowMajor(extents);
}

// Within a trace a new array belongs with the function's others.
Device& GetDeviceForNewArray(const sw_device* device) {
  Trace* trace = Trace::Current();
  return device == nullptr && trace != nullptr ? trace->device().Resolve()
                                               : GetDeviceOrDefault(device);
}

}  // namespace

sw_status* sw_view_create(sw_buffer* buffer, sw_dtype dtype, int32_t rank, const int64_t* shape,
                          const int64_t* strides, uint64_t byte_offset, uint32_t flags,
                          sw_view** out_view) {
  return Produce(out_view, [&] {
    CheckFlags(flags, SW_FLAG_READ_ONLY);
    const DType type = CheckedDType(dtype);
    auto memory = Ref<Buffer>::Retain(&Get<Buffer>(buffer, "buffer"));
    if (strides == nullptr) {
      return View::Create(std::move(memory), type, GetRowMajor(type, rank, shape), byte_offset,
                          flags != 0);
    }
    return View::Create(std::move(memory), type, GetSpan(rank, shape, "shape"),
                        GetSpan(rank, strides, "strides"), byte_offset, flags != 0);
  });
}

sw_status* sw_view_allocate(sw_device* device, sw_dtype dtype, int32_t rank, const int64_t* shape,
                            sw_view** out_view) {
  return Produce(out_view, [&] {
    const DType type = CheckedDType(dtype);
    return AllocateOrRecord(GetDeviceForNewArray(device), type, GetRowMajor(type, rank, shape));
  });
}

sw_status* sw_view_from_host(sw_device* device, sw_dtype dtype, int32_t rank, const int64_t* shape,
                             const void* data, uint64_t size, sw_view** out_view) {
  return Produce(out_view, [&] {
    CheckData(data, size, "data");
    return FreshOnEachCall(ViewFromHost(GetDeviceForNewArray(device), CheckedDType(dtype),
                                        GetDims(rank, shape, "shape"), data, size));
  });
}

sw_status* sw_view_describe(const sw_view* view, sw_view_info* info) {
  return Guard([&] {
    const auto& source = Get<View>(view, "view");
    const Layout& layout = source.layout();
    FillInfo(info, {.flags = (source.read_only() ? SW_FLAG_READ_ONLY : 0) |
                             (source.placeholder().is_float ? SW_VIEW_FLAG_FLOAT : 0) |
                             (source.placeholder().is_size ? SW_VIEW_FLAG_SIZE : 0),
                    .dtype = static_cast<sw_dtype>(source.dtype()),
                    .rank = static_cast<int32_t>(layout.rank()),
                    .shape = layout.shape.data(),
                    .strides = layout.strides.data(),
                    .byte_offset = source.byte_offset(),
                    .buffer = source.is_placeholder() ? nullptr : Lend<sw_buffer>(source.buffer()),
                    .device = ToHandle<sw_device>(&source.device())});
  });
}

sw_status* sw_view_read(sw_view* view, void* data, uint64_t size) {
  return Guard([&] {
    CheckData(data, size, "data");
    ReadView(WithValues(Get<View>(view, "view"), "read an array"), data, size);
  });
}

sw_status* sw_view_to_device(sw_view* view, sw_device* device, sw_view** out_view) {
  return Produce(out_view, [&] {
    auto& source = Get<View>(view, "view");
    auto& target = Get<Device>(device, "device");
    if (&source.device() == &target) return Ref<View>::Retain(&source);
    return CopyToDevice(WithValues(source, "move an array to another device"), target);
  });
}

sw_status* sw_view_slice(sw_view* view, int32_t axis, int64_t start, int64_t stop, int64_t step,
                         sw_view** out_view) {
  return Produce(out_view, [&] {
    return DeriveView(Get<View>(view, "view"), {Change::kSlice, {axis, start, stop, step}});
  });
}

sw_status* sw_view_transpose(sw_view* view, int32_t rank, const int64_t* axes, sw_view** out_view) {
  return Produce(out_view, [&] {
    auto& source = Get<View>(view, "view");
    Dims order = axes != nullptr ? GetDims(rank, axes, "axes") : Dims();
    for (size_t axis = source.layout().rank(); axes == nullptr && axis-- > 0;) {
      order.push_back(static_cast<int64_t>(axis));
    }
    return DeriveView(source, {Change::kTranspose, std::move(order)});
  });
}

sw_status* sw_view_reshape(sw_view* view, int32_t rank, const int64_t* shape, sw_view** out_view) {
  return Produce(out_view, [&] {
    return DeriveView(Get<View>(view, "view"), {Change::kReshape, GetDims(rank, shape, "shape")});
  });
}

sw_status* sw_view_broadcast(sw_view* view, int32_t rank, const int64_t* shape,
                             sw_view** out_view) {
  return Produce(out_view, [&] {
    return DeriveView(Get<View>(view, "view"), {Change::kBroadcast, GetDims(rank, shape, "shape")});
  });
}
