#include "stridewise/file.h"

#include <cerrno>

#include "abi/boundary.h"
#include "core/device/device.h"
#include "core/function/trace.h"
#include "core/io/formats.h"
#include "core/list.h"

using namespace sw;
using namespace sw::abi;

namespace {

// As Guard, but names the file in a failure and sets errno for one of the system's.
template <typename Body>
sw_status* GuardFile(const char* verb, const char* path, const Body& body,
                     const char* call = __builtin_FUNCTION()) noexcept {
  int cause = 0;
  const auto named = [&] {
    try {
      body();
    } catch (const Error& error) {
      if (const auto* system = dynamic_cast<const io::SystemError*>(&error)) {
        cause = system->cause();
      }
      if (path == nullptr) throw;
      Fail(error.code(), "cannot ", verb, " '", path, "': ", error.what());
    }
  };
  sw_status* status = Guard(named, call);
  if (cause != 0) errno = cause;
  return status;
}

void CheckPairs(const List& list, const char* name) {
  if (list.size() % 2 != 0) {
    Fail(SW_INVALID_ARGUMENT, "'", name, "' must hold pairs, but has ", list.size(), " slots");
  }
}

std::string StringAt(const List& list, int64_t index) {
  return std::get<std::string>(list.At(index, SW_KIND_STRING));
}

io::Arrays GetArrays(const List& list) {
  CheckPairs(list, "arrays");
  io::Arrays arrays;
  for (int64_t i = 0; i < list.size(); i += 2) {
    View& view = WithValues(*ObjectIn<View>(list.At(i + 1, SW_KIND_VIEW)), "save an array");
    arrays.push_back({.view = Ref<View>::Retain(&view)});
    if (KindOf(list.At(i)) != SW_KIND_NULL) arrays.back().name = StringAt(list, i);
  }
  return arrays;
}

io::Metadata GetMetadata(const List* list) {
  io::Metadata metadata;
  if (list == nullptr) return metadata;
  CheckPairs(*list, "metadata");
  for (int64_t i = 0; i < list->size(); i += 2) {
    metadata.emplace_back(StringAt(*list, i), StringAt(*list, i + 1));
  }
  return metadata;
}

}  // namespace

sw_status* sw_file_load(const char* path, sw_device* device, uint32_t flags,
                        uint64_t max_expanded_bytes, sw_list** out_arrays) {
  return GuardFile("load", path, [&] {
    Required(out_arrays, "out_arrays") = nullptr;
    CheckFlags(flags, SW_LOAD_NO_MMAP);
    CheckNotTracing("load a file");
    const io::LoadOptions options = {GetDeviceOrDefault(device), (flags & SW_LOAD_NO_MMAP) == 0,
                                     max_expanded_bytes};
    Ref<List> list = MakeRef<List>();
    for (const io::NamedArray& array : io::Load(RequiredText(path, "path"), options)) {
      list->Append(array.name ? Slot(*array.name) : Slot());
      list->Append(Ref<Object>(array.view));
    }
    *out_arrays = Give<sw_list>(std::move(list));
  });
}

sw_status* sw_file_load_metadata(const char* path, sw_list** out_metadata) {
  return GuardFile("load", path, [&] {
    Required(out_metadata, "out_metadata") = nullptr;
    Ref<List> list = MakeRef<List>();
    for (const auto& [key, value] : io::LoadMetadata(RequiredText(path, "path"))) {
      list->Append(key);
      list->Append(value);
    }
    *out_metadata = Give<sw_list>(std::move(list));
  });
}

sw_status* sw_file_save(const char* path, const sw_list* arrays, const sw_list* metadata,
                        uint32_t flags) {
  return GuardFile("save", path, [&] {
    CheckFlags(flags, SW_SAVE_COMPRESSED);
    io::Save(RequiredText(path, "path"), GetArrays(Get<List>(arrays, "arrays")),
             GetMetadata(GetOptional<List>(metadata, "metadata")),
             (flags & SW_SAVE_COMPRESSED) != 0);
  });
}
