#include "python/bindings/buffer.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include "python/bindings/array.h"
#include "python/bindings/buffer_protocol.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "stridewise/interop.h"

namespace sw::python {
namespace {

sw_buffer_info Describe(const Buffer& self) {
  sw_buffer_info info{sizeof info};
  Check(sw_buffer_describe(self.handle.get(), &info));
  return info;
}

uint64_t ToBytes(int64_t count, const char* name) {
  if (count < 0) {
    Raise(PyExc_ValueError, "%s must not be negative: %lld", name, static_cast<long long>(count));
  }
  return count;
}

struct Range {
  uint64_t offset;
  uint64_t length;
};

// Without a length, the range ends where the buffer does.
Range ToRange(const Buffer& self, int64_t offset, std::optional<int64_t> length) {
  const uint64_t start = ToBytes(offset, "offset");
  if (length) return {start, ToBytes(*length, "length")};
  const uint64_t size = Describe(self).size;
  return {start, size - std::min(start, size)};
}

void Init(Buffer* self, int64_t size, nb::handle device) {
  sw_device* handle = ToDevice(device);
  const uint64_t bytes = ToBytes(size, "size");
  Buffer buffer;
  Check(WithoutGil([&] { return sw_buffer_allocate(handle, bytes, buffer.handle.out()); }));
  HasHostMemory(Describe(buffer).device);  // Counts the device as in use.
  new (self) Buffer(std::move(buffer));
}

// Our last use of a buffer may end on any thread, with or without the GIL, and at any time.
void SW_CALL DropOwner(void* owner) {
  if (Py_IsInitialized() == 0) return;
  const WithGil gil;
  const nb::error_scope pending_error;
  Py_DECREF(static_cast<PyObject*>(owner));
}

Buffer WrapNative(int64_t size, nb::handle device, bool read_only, nb::object owner,
                  const nb::kwargs& handles) {
  std::vector<sw_native_handle> list;
  for (const auto [kind, value] : handles) {
    const nb::object number = Own(PyNumber_Index(value.ptr()));
    list.push_back({ToUtf8(kind), PyLong_AsUnsignedLongLong(number.ptr())});
    if (PyErr_Occurred() != nullptr) nb::raise_python_error();
  }
  sw_device* handle = ToDevice(device);
  const uint64_t bytes = ToBytes(size, "size");
  Buffer buffer;
  Check(WithoutGil([&] {
    return sw_buffer_wrap_native(handle, list.data(), static_cast<uint32_t>(list.size()), bytes,
                                 read_only ? SW_FLAG_READ_ONLY : 0, DropOwner, owner.ptr(),
                                 buffer.handle.out());
  }));
  std::ignore = owner.release();           // DropOwner has it.
  HasHostMemory(Describe(buffer).device);  // Counts the device as in use.
  return buffer;
}

uint64_t BufferHandle(const Buffer& self, const nb::str& kind) {
  const char* name = ToUtf8(kind);
  uint64_t value = 0;
  Check(WithoutGil([&] { return sw_buffer_native_handle(self.handle.get(), name, &value); }));
  return value;
}

nb::object Read(const Buffer& self, int64_t offset, std::optional<int64_t> length) {
  const Range range = ToRange(self, offset, length);
  // A longer read is refused before it writes anything.
  const auto size = static_cast<Py_ssize_t>(std::min(range.length, Describe(self).size));
  nb::object bytes = Own(PyBytes_FromStringAndSize(nullptr, size));
  char* data = PyBytes_AsString(bytes.ptr());
  Check(WithoutGil(
      [&] { return sw_buffer_read(self.handle.get(), range.offset, data, range.length); }));
  return bytes;
}

void Write(const Buffer& self, nb::handle data, int64_t offset) {
  const BorrowedMemory memory(data, PyBUF_SIMPLE);
  const uint64_t start = ToBytes(offset, "offset");
  Check(WithoutGil(
      [&] { return sw_buffer_write(self.handle.get(), start, memory->buf, memory->len); }));
}

void Fill(const Buffer& self, nb::handle pattern, int64_t offset, std::optional<int64_t> length) {
  const BorrowedMemory memory(pattern, PyBUF_SIMPLE);
  const Range range = ToRange(self, offset, length);
  const auto pattern_size = static_cast<uint32_t>(std::min<int64_t>(memory->len, UINT32_MAX));
  Check(WithoutGil([&] {
    return sw_buffer_fill(nullptr, self.handle.get(), range.offset, range.length, memory->buf,
                          pattern_size);
  }));
}

void CopyTo(const Buffer& self, const Buffer& target, int64_t offset, std::optional<int64_t> length,
            int64_t target_offset) {
  const Range range = ToRange(self, offset, length);
  const uint64_t target_start = ToBytes(target_offset, "target_offset");
  Check(WithoutGil([&] {
    return sw_buffer_copy(nullptr, self.handle.get(), range.offset, target.handle.get(),
                          target_start, range.length);
  }));
}

nb::object View(const Buffer& self, nb::handle dtype, nb::handle shape, nb::handle strides,
                int64_t offset, bool read_only) {
  const std::vector<int64_t> extents = ToIntegers(shape);
  std::vector<int64_t> steps;
  if (!strides.is_none()) {
    steps = ToIntegers(strides);
    if (steps.size() != extents.size()) {
      Raise(PyExc_ValueError, "the strides %R do not match the shape %R", strides.ptr(),
            shape.ptr());
    }
  }
  Handle<sw_view> view;
  Check(sw_view_create(self.handle.get(), ToDType(dtype), static_cast<int32_t>(extents.size()),
                       extents.data(), steps.empty() ? nullptr : steps.data(),
                       ToBytes(offset, "offset"), read_only ? SW_FLAG_READ_ONLY : 0, view.out()));
  return WrapView(std::move(view));
}

}  // namespace

void BindBuffer(nb::module_& module) {
  using nb::arg;
  nb::class_<Buffer>(module, "Buffer", nb::is_final(),
                     "Untyped bytes on one device, unspecified until written.")
      .def("__init__", Init, arg("size"), arg("device") = nb::none())
      .def_static("wrap_native", WrapNative, arg(), arg().none(), nb::kw_only(),
                  arg("read_only") = false, arg("owner") = nb::none(), arg("handles"),
                  nb::sig("def wrap_native(size: int, device: object, /, *, read_only: bool = "
                          "False, owner: object = None, **handles: int) -> Buffer"),
                  "An application's buffer in the device's context, named by integer handles such "
                  "as cl_mem. `owner` is kept alive until the last use has ended.")
      .def("native_handle", BufferHandle, arg("kind"),
           "A borrowed handle of the interface beneath the driver, such as \"cl_mem\".")
      .def_prop_ro("size", [](const Buffer& self) { return Describe(self).size; })
      .def_prop_ro("device", [](const Buffer& self) { return Device{Describe(self).device}; })
      .def("read", Read, arg("offset") = 0, arg("length") = nb::none(),
           "Waits for the buffer and returns a range of its bytes.")
      .def("write", Write, arg("data"), arg("offset") = 0, "Copies a bytes-like object in.")
      .def("fill", Fill, arg("pattern"), arg("offset") = 0, arg("length") = nb::none(),
           "Repeats a pattern of 1, 2, 4 or 8 bytes over a range.")
      .def("copy_to", CopyTo, arg("target"), arg("offset") = 0, arg("length") = nb::none(),
           nb::kw_only(), arg("target_offset") = 0, "Copies a range into a buffer on any device.")
      .def("view", View, arg("dtype"), arg("shape"), arg("strides") = nb::none(), arg("offset") = 0,
           nb::kw_only(), arg("read_only") = false,
           "An array within the buffer. Strides count elements and the offset counts bytes.")
      .def("__repr__", [](const Buffer& self) {
        const sw_buffer_info info = Describe(self);
        return nb::str("Buffer({}, device={!r})").format(info.size, DeviceName(info.device));
      });
}

}  // namespace sw::python
