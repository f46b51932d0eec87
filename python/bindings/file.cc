#include "python/bindings/file.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "python/bindings/device.h"
#include "python/bindings/list.h"
#include "python/bindings/program.h"
#include "stridewise/file.h"

namespace sw::python {
namespace {

nb::bytes EncodePath(nb::handle path) {
  PyObject* converted = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&converted)) == 0) {
    nb::raise_python_error();
  }
  return nb::steal<nb::bytes>(converted);
}

// Raises a failure of the system's as `open` does, with the path apart from the reason.
[[noreturn]] void RaiseOSError(sw_status* status, int cause, nb::handle path, const char* text) {
  std::string reason = sw_status_message(status);
  sw_status_release(status);
  const std::string quoted_path = "'" + std::string(text) + "': ";
  const size_t found = reason.find(quoted_path);
  if (found != std::string::npos) reason.erase(0, found + quoted_path.size());
  const nb::object error =
      nb::handle(PyExc_OSError)(cause, Own(PyUnicode_DecodeFSDefault(reason.c_str())), path);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  nb::raise_python_error();
}

// A Reader or Writer of _streams.py, as a stream of the C interface. Python gets and gives copies
// of the bytes, since a file object may keep what it is handed.
class OpenFile {
 public:
  explicit OpenFile(nb::handle file) : file_(file) {
    if (!file.attr("name").is_none()) name_ = EncodePath(file.attr("name")).c_str();
    size_ = nb::cast<uint64_t>(nb::getattr(file, "size", nb::int_(0)));
  }

  // Makes a call on the stream, and raises what the file object raised.
  template <typename Call>
  void Use(const Call& call) {
    const sw_file_stream stream = {.struct_size = sizeof stream,
                                   .name = name_.empty() ? nullptr : name_.c_str(),
                                   .user_data = this,
                                   .size = size_,
                                   .read = Read,
                                   .write = Write};
    sw_status* status = WithoutGil([&] { return call(&stream); });
    if (!error_) return Check(status);
    sw_status_release(status);
    std::rethrow_exception(error_);
  }

 private:
  // A copy of this size stays in the processor's cache.
  static constexpr uint64_t kBlockBytes = 256 << 10;

  // Calls `transfer(file, start, length)` with the GIL for each block of `size` bytes.
  template <typename Transfer>
  static sw_status* InBlocks(void* user_data, uint64_t size, const Transfer& transfer) noexcept {
    auto& self = *static_cast<OpenFile*>(user_data);
    const WithGil gil;
    try {
      for (uint64_t done = 0; done < size; done += kBlockBytes) {
        transfer(self.file_, done, std::min(kBlockBytes, size - done));
      }
      return nullptr;
    } catch (...) {
      self.error_ = std::current_exception();
      return sw_status_create(SW_INVALID_STATE, "the file object raised an exception");
    }
  }

  static sw_status* SW_CALL Read(void* user_data, uint64_t offset, void* data, uint64_t size) {
    return InBlocks(user_data, size, [&](nb::handle file, uint64_t start, uint64_t length) {
      const nb::bytes block(file.attr("read")(offset + start, length));
      if (block.size() != length) Raise(PyExc_ValueError, "the file is truncated");
      std::memcpy(static_cast<char*>(data) + start, block.data(), length);
    });
  }

  static sw_status* SW_CALL Write(void* user_data, const void* data, uint64_t size) {
    return InBlocks(user_data, size, [&](nb::handle file, uint64_t start, uint64_t length) {
      file.attr("write")(nb::bytes(static_cast<const char*>(data) + start, length));
    });
  }

  nb::handle file_;
  std::string name_;
  uint64_t size_ = 0;
  std::exception_ptr error_;
};

// Calls one of the two functions, which differ only in taking a path or a stream first.
template <typename OnPath, typename OnStream, typename... Arguments>
void CallOnFile(nb::handle file, OnPath on_path, OnStream on_stream, Arguments... arguments) {
  if (!nb::isinstance<nb::str>(file) && !nb::isinstance<nb::bytes>(file)) {
    OpenFile(file).Use(
        [&](const sw_file_stream* stream) { return on_stream(stream, arguments...); });
    return;
  }
  const nb::bytes encoded = EncodePath(file);
  const char* text = encoded.c_str();
  int cause = 0;
  sw_status* status = WithoutGil([&] {
    sw_status* result = on_path(text, arguments...);
    cause = errno;
    return result;
  });
  if (sw_status_code(status) == SW_IO_ERROR) RaiseOSError(status, cause, file, text);
  Check(status);
}

void AppendPairs(sw_list* list, const nb::dict& pairs) {
  for (const auto [key, value] : pairs) {
    const bool is_program = nb::isinstance<Program>(value);
    if (!SetValue(list, SW_APPEND, key) || (!is_program && !SetValue(list, SW_APPEND, value))) {
      Raise(PyExc_TypeError, "cannot save the item %R", key.ptr());
    }
    if (!is_program) continue;
    Check(sw_list_set_object(list, SW_APPEND, nb::cast<const Program&>(value).function.get()));
  }
}

nb::dict Load(nb::handle file, nb::handle device, bool mmap,
              std::optional<uint64_t> max_expanded_bytes) {
  const uint32_t flags = (mmap ? SW_LOAD_MMAP : 0) | (max_expanded_bytes ? SW_LOAD_EXACT_LIMIT : 0);
  Handle<sw_list> arrays;
  CallOnFile(file, sw_file_load, sw_file_load_stream, ToDevice(device), flags,
             max_expanded_bytes.value_or(SW_DEFAULT_MAX_EXPANDED_BYTES), arrays.out());
  return ToDict(arrays.get());
}

nb::dict LoadMetadata(nb::handle file) {
  Handle<sw_list> metadata;
  CallOnFile(file, sw_file_load_metadata, sw_file_load_metadata_stream, metadata.out());
  return ToDict(metadata.get());
}

void Save(nb::handle file, const nb::dict& arrays, const std::optional<nb::dict>& metadata,
          bool compress) {
  const ScratchList array_list;
  const ScratchList metadata_list;
  AppendPairs(array_list.get(), arrays);
  if (metadata) AppendPairs(metadata_list.get(), *metadata);
  CallOnFile(file, sw_file_save, sw_file_save_stream, array_list.get(),
             metadata ? metadata_list.get() : nullptr, compress ? SW_SAVE_COMPRESSED : 0);
}

}  // namespace

void BindFile(nb::module_& module) {
  module.def("_load", Load, nb::arg("file"), nb::arg("device").none(), nb::arg("mmap"),
             nb::arg("max_expanded_bytes").none());
  module.def("_load_metadata", LoadMetadata, nb::arg("file"));
  module.def("_save", Save, nb::arg("file"), nb::arg("arrays"), nb::arg("metadata").none(),
             nb::arg("compress"));
}

}  // namespace sw::python
