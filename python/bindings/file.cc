#include "python/bindings/file.h"

#include <cerrno>

#include "python/bindings/device.h"
#include "python/bindings/list.h"
#include "stridewise/file.h"

namespace sw::python {
namespace {

// Makes a call on the path, and raises the system's failures as `open` does.
template <typename Call>
void CallOnFile(nb::handle path, const Call& call) {
  PyObject* converted = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&converted)) == 0) {
    nb::raise_python_error();
  }
  const auto encoded = nb::steal<nb::bytes>(converted);
  const char* text = encoded.c_str();
  int cause = 0;
  sw_status* status = WithoutGil([&] {
    sw_status* result = call(text);
    cause = errno;
    return result;
  });
  if (sw_status_code(status) != SW_IO_ERROR) return Check(status);
  sw_status_release(status);
  const nb::object name = Own(PyOS_FSPath(path.ptr()));
  errno = cause;
  PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name.ptr());
  nb::raise_python_error();
}

nb::dict ToDict(const sw_list* pairs) {
  nb::dict result;
  for (int64_t i = 0; i < ListSize(pairs); i += 2)
    result[GetSlot(pairs, i)] = GetSlot(pairs, i + 1);
  return result;
}

void AppendPairs(sw_list* list, const nb::dict& pairs) {
  for (const auto [key, value] : pairs) {
    if (!SetValue(list, SW_APPEND, key) || !SetValue(list, SW_APPEND, value)) {
      Raise(PyExc_TypeError, "cannot save the item %R", key.ptr());
    }
  }
}

nb::dict Load(nb::handle path, nb::handle device, bool mmap, uint64_t max_expanded_bytes) {
  sw_device* target = ToDevice(device);
  Handle<sw_list> arrays;
  CallOnFile(path, [&](const char* text) {
    return sw_file_load(text, target, mmap ? 0 : SW_LOAD_NO_MMAP, max_expanded_bytes, arrays.out());
  });
  return ToDict(arrays.get());
}

nb::dict LoadMetadata(nb::handle path) {
  Handle<sw_list> metadata;
  CallOnFile(path, [&](const char* text) { return sw_file_load_metadata(text, metadata.out()); });
  return ToDict(metadata.get());
}

void Save(nb::handle path, const nb::dict& arrays, const nb::dict& metadata, bool compress) {
  const ScratchList array_list;
  const ScratchList metadata_list;
  AppendPairs(array_list.get(), arrays);
  AppendPairs(metadata_list.get(), metadata);
  CallOnFile(path, [&](const char* text) {
    return sw_file_save(text, array_list.get(), metadata_list.get(),
                        compress ? SW_SAVE_COMPRESSED : 0);
  });
}

}  // namespace

void BindFile(nb::module_& module) {
  module.def("_load", Load, nb::arg("path").none(), nb::arg("device").none(), nb::arg("mmap"),
             nb::arg("max_expanded_bytes"));
  module.def("_load_metadata", LoadMetadata, nb::arg("path").none());
  module.def("_save", Save, nb::arg("path").none(), nb::arg("arrays"), nb::arg("metadata"),
             nb::arg("compress"));
}

}  // namespace sw::python
