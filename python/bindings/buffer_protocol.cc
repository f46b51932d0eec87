#include "python/bindings/buffer_protocol.h"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "python/bindings/array.h"
#include "python/bindings/device.h"
#include "python/bindings/dlpack.h"
#include "python/bindings/dtype.h"

namespace sw::python {
namespace {

std::optional<uint32_t> TypeCode(std::string_view letters) {
  if (letters == "Zf" || letters == "Zd" || letters == "F" || letters == "D") return kDLComplex;
  if (letters.size() != 1) return std::nullopt;
  if (letters == "?") return kDLBool;
  if (letters.find_first_of("bhilqn") == 0) return kDLInt;
  if (letters.find_first_of("BHILQN") == 0) return kDLUInt;
  if (letters.find_first_of("efd") == 0) return kDLFloat;
  return std::nullopt;
}

std::string_view FormatOf(const Py_buffer& buffer) {
  return buffer.format != nullptr ? buffer.format : "B";
}

// A format's letter gives only the kind: the width of "l" depends on the platform and the prefix.
sw_dtype ParseFormat(const Py_buffer& buffer) {
  std::string_view letters = FormatOf(buffer);
  if (letters.find_first_of("@=<>!") == 0) letters.remove_prefix(1);
  const std::optional<uint32_t> code = TypeCode(letters);
  if (!code) Raise(PyExc_TypeError, "the buffer format '%s' is not a dtype", buffer.format);
  return SW_DTYPE(*code, static_cast<uint32_t>(buffer.itemsize * 8));
}

bool HasForeignByteOrder(const Py_buffer& buffer) {
  const char* prefixes = std::endian::native == std::endian::little ? ">!" : "<";
  return buffer.itemsize > 1 && FormatOf(buffer).find_first_of(prefixes) == 0;
}

template <size_t kWidth>
void ReverseEach(std::span<char> bytes) {
  for (size_t i = 0; i < bytes.size(); i += kWidth) {
    std::ranges::reverse(bytes.subspan(i).first<kWidth>());
  }
}

// The two parts of a complex number are swapped each by itself.
void SwapBytes(std::span<char> bytes, sw_dtype dtype) {
  const int64_t width = ItemSize(dtype) / (SW_DTYPE_CODE(dtype) == kDLComplex ? 2 : 1);
  if (width == 2) ReverseEach<2>(bytes);
  if (width == 4) ReverseEach<4>(bytes);
  if (width == 8) ReverseEach<8>(bytes);
}

// The dtype of a NumPy array or scalar, if another package defines it. It then has no format.
std::optional<sw_dtype> AddedDType(nb::handle owner) {
  constexpr int kUserDefined = 2;
  const nb::object dtype = nb::getattr(owner, "dtype", nb::none());
  if (!nb::getattr(dtype, "isbuiltin", nb::none()).equal(nb::int_(kUserDefined)))
    return std::nullopt;
  return ToDType(dtype.attr("type"));
}

nb::object BitsOf(nb::handle owner, sw_dtype dtype) {
  const nb::str bits =
      nb::str("{}u{}").format(owner.attr("dtype").attr("byteorder"), ItemSize(dtype));
  return LoadedNumpy("asarray")(owner).attr("view")(bits);
}

// Lent memory, described as a DLPack tensor.
struct Loan {
  explicit Loan(nb::handle owner) : memory(owner, PyBUF_RECORDS_RO) {}

  BorrowedMemory memory;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  DLManagedTensorVersioned tensor{.dl_tensor = {.device = {kDLCPU, 0}}};
};

void EndLoan(DLManagedTensorVersioned* tensor) {
  if (Py_IsInitialized() == 0) return;  // The lender ends with the interpreter.
  const WithGil gil;
  delete static_cast<Loan*>(tensor->manager_ctx);
}

// False if a stride is not a whole number of elements.
bool ConvertStrides(Loan& loan) {
  const Py_buffer& buffer = *loan.memory;
  for (int axis = 0; buffer.strides != nullptr && axis < buffer.ndim; ++axis) {
    if (buffer.shape[axis] > 1 && buffer.strides[axis] % buffer.itemsize != 0) return false;
    loan.strides.push_back(buffer.strides[axis] / buffer.itemsize);
  }
  return true;
}

nb::object Gather(const Loan& loan, sw_dtype dtype, sw_device* device) {
  const Py_buffer& buffer = *loan.memory;
  std::vector<char> bytes(buffer.len);
  if (PyBuffer_ToContiguous(bytes.data(), &buffer, buffer.len, 'C') < 0) nb::raise_python_error();
  Handle<sw_view> view;
  Check(WithoutGil([&] {
    if (HasForeignByteOrder(buffer)) SwapBytes(bytes, dtype);
    return sw_view_from_host(device, dtype, buffer.ndim, loan.shape.data(), bytes.data(),
                             bytes.size(), view.out());
  }));
  return WrapView(std::move(view));
}

// Null until the program has imported numpy.ma.
PyTypeObject* MaskedArrayType() {
  static PyObject* type = nullptr;  // guarded by the GIL
  if (type == nullptr) {
    PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
    if (module != nullptr) type = nb::getattr(module, "MaskedArray", nb::handle()).release().ptr();
  }
  return type != nullptr && PyType_Check(type) ? reinterpret_cast<PyTypeObject*>(type) : nullptr;
}

}  // namespace

void RefuseMaskedArray(nb::handle value) {
  PyTypeObject* type = Py_TYPE(value.ptr());
  if (PyType_GetSlot(type, Py_tp_base) == &PyBaseObject_Type) return;  // as for a plain ndarray
  PyTypeObject* masked = MaskedArrayType();
  if (masked != nullptr && PyType_IsSubtype(type, masked) != 0) {
    Raise(PyExc_TypeError,
          "a masked array would lose its mask; pass its filled(value), compressed() or data");
  }
}

nb::object ImportBuffer(nb::handle owner, sw_device* device, uint32_t flags) {
  const std::optional<sw_dtype> added = AddedDType(owner);
  auto loan = std::make_unique<Loan>(added ? BitsOf(owner, *added) : nb::borrow(owner));
  const Py_buffer& buffer = *loan->memory;
  const sw_dtype dtype = added ? *added : ParseFormat(buffer);
  loan->shape.assign(buffer.shape, buffer.shape + buffer.ndim);
  if (const bool swaps = HasForeignByteOrder(buffer); swaps || !ConvertStrides(*loan)) {
    if ((flags & SW_DLPACK_COPY_NEVER) != 0) {
      Raise(PyExc_BufferError, swaps ? "elements in another machine's byte order need a copy"
                                     : "strides that are not whole elements need a copy");
    }
    return Gather(*loan, dtype, device);
  }
  loan->tensor = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                  .manager_ctx = loan.get(),
                  .deleter = EndLoan,
                  .flags = buffer.readonly != 0 ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                  .dl_tensor = {.data = buffer.buf,
                                .device = {kDLCPU, 0},
                                .ndim = buffer.ndim,
                                .dtype = {static_cast<uint8_t>(SW_DTYPE_CODE(dtype)),
                                          static_cast<uint8_t>(SW_DTYPE_BITS(dtype)), 1},
                                .shape = loan->shape.data(),
                                .strides = loan->strides.empty() ? nullptr : loan->strides.data()}};
  Handle<sw_view> view;
  const bool copies = ImportCopies(device, flags);
  CheckExchange(WithoutGil(
      [&] { return sw_dlpack_import(&loan->tensor, device, flags, view.out()); }, copies));
  std::ignore = loan.release();  // EndLoan deletes it.
  return WrapView(std::move(view));
}

}  // namespace sw::python
