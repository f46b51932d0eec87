#include "stridewise/file.h"

#include <cerrno>
#include <cstddef>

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
    if (KindOf(list.At(i + 1)) == SW_KIND_FUNCTION) {
      CheckNotTracing("save a program");
      arrays.push_back({.program = std::get<Ref<Object>>(list.At(i + 1))});
    } else {
      View& view = WithValues(*ObjectIn<View>(list.At(i + 1, SW_KIND_VIEW)), "save an array");
      arrays.push_back({.view = Ref<View>::Retain(&view)});
    }
    if (KindOf(list.At(i)) != SW_KIND_NULL) arrays.back().name = StringAt(list, i);
  }
  return arrays;
}

io::Contents GetContents(const sw_list* arrays, const sw_list* metadata, uint32_t flags) {
  CheckFlags(flags, SW_SAVE_COMPRESSED);
  io::Contents contents = {.arrays = GetArrays(Get<List>(arrays, "arrays")),
                           .compress = (flags & SW_SAVE_COMPRESSED) != 0};
  if (const List* list = GetOptional<List>(metadata, "metadata")) {
    CheckPairs(*list, "metadata");
    io::Metadata& pairs = contents.metadata.emplace();
    for (int64_t i = 0; i < list->size(); i += 2) {
      pairs.emplace_back(StringAt(*list, i), StringAt(*list, i + 1));
    }
  }
  return contents;
}

io::LoadOptions GetLoadOptions(sw_device* device, uint32_t flags, uint64_t max_expanded_bytes) {
  CheckFlags(flags, SW_LOAD_NO_MMAP | SW_LOAD_MMAP | SW_LOAD_EXACT_LIMIT);
  const bool may_map = (flags & SW_LOAD_MMAP) != 0;
  if (may_map && (flags & SW_LOAD_NO_MMAP) != 0) {
    Fail(SW_INVALID_ARGUMENT, "the flags SW_LOAD_MMAP and SW_LOAD_NO_MMAP contradict each other");
  }
  CheckNotTracing("load a file");
  const bool is_default =
      max_expanded_bytes == SW_DEFAULT_MAX_EXPANDED_BYTES && (flags & SW_LOAD_EXACT_LIMIT) == 0;
  return {GetDeviceOrDefault(device), may_map,
          is_default ? std::nullopt : std::optional(max_expanded_bytes)};
}

sw_file_stream GetStream(const sw_file_stream* stream) {
  return ReadStruct(Required(stream, "stream"),
                    offsetof(sw_file_stream, write) + sizeof stream->write);
}

// Null if it has none, or is too small to be a stream.
const char* NameOf(const sw_file_stream* stream) {
  return stream != nullptr && stream->struct_size > offsetof(sw_file_stream, user_data)
             ? stream->name
             : nullptr;
}

sw_list* GiveArrays(const io::Arrays& arrays) {
  Ref<List> list = MakeRef<List>();
  for (const io::NamedArray& array : arrays) {
    list->Append(array.name ? Slot(*array.name) : Slot());
    Ref<Object> member = array.program ? array.program : Ref<Object>(array.view);
    list->Append(array.refusal ? Slot(std::string(array.refusal->what()))
                               : Slot(std::move(member)));
  }
  return Give<sw_list>(std::move(list));
}

sw_list* GiveMetadata(const io::Metadata& metadata) {
  Ref<List> list = MakeRef<List>();
  for (const auto& [key, value] : metadata) {
    list->Append(key);
    list->Append(value);
  }
  return Give<sw_list>(std::move(list));
}

}  // namespace

sw_status* sw_file_load(const char* path, sw_device* device, uint32_t flags,
                        uint64_t max_expanded_bytes, sw_list** out_arrays) {
  return GuardFile("load", path, [&] {
    Required(out_arrays, "out_arrays") = nullptr;
    const io::LoadOptions options = GetLoadOptions(device, flags, max_expanded_bytes);
    *out_arrays = GiveArrays(io::Load(RequiredText(path, "path"), options));
  });
}

sw_status* sw_file_load_metadata(const char* path, sw_list** out_metadata) {
  return GuardFile("load", path, [&] {
    Required(out_metadata, "out_metadata") = nullptr;
    *out_metadata = GiveMetadata(io::LoadMetadata(RequiredText(path, "path")));
  });
}

sw_status* sw_file_save(const char* path, const sw_list* arrays, const sw_list* metadata,
                        uint32_t flags) {
  return GuardFile("save", path, [&] {
    io::Save(RequiredText(path, "path"), GetContents(arrays, metadata, flags));
  });
}

sw_status* sw_file_load_stream(const sw_file_stream* stream, sw_device* device, uint32_t flags,
                               uint64_t max_expanded_bytes, sw_list** out_arrays) {
  return GuardFile("load", NameOf(stream), [&] {
    Required(out_arrays, "out_arrays") = nullptr;
    const io::LoadOptions options = GetLoadOptions(device, flags, max_expanded_bytes);
    *out_arrays = GiveArrays(io::Load(GetStream(stream), options));
  });
}

sw_status* sw_file_load_metadata_stream(const sw_file_stream* stream, sw_list** out_metadata) {
  return GuardFile("load", NameOf(stream), [&] {
    Required(out_metadata, "out_metadata") = nullptr;
    *out_metadata = GiveMetadata(io::LoadMetadata(GetStream(stream)));
  });
}

sw_status* sw_file_save_stream(const sw_file_stream* stream, const sw_list* arrays,
                               const sw_list* metadata, uint32_t flags) {
  return GuardFile("save", NameOf(stream),
                   [&] { io::Save(GetStream(stream), GetContents(arrays, metadata, flags)); });
}
