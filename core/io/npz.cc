#include "core/io/npz.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "core/io/npy.h"
#include "core/io/zip.h"

namespace sw::io {
namespace {

constexpr std::string_view kSuffix = ".npy";

Ref<View> Extract(const InputFile& file, const ZipMember& member, Device& device) {
  ZipMemberReader reader(file, member);
  const Source source = [&](std::span<std::byte> bytes) { reader.Read(bytes); };
  const StoredArray stored = ReadNpyHeader(source, member.size);
  if (stored.size() != reader.left()) {
    Fail(SW_INVALID_ARGUMENT, "the header accounts for ", stored.size(), " of ", reader.left(),
         " bytes");
  }
  Ref<View> view = ReadArray(source, stored, device);
  reader.Finish();
  return view;
}

}  // namespace

Arrays LoadNpz(const InputFile& file, const LoadOptions& options) {
  const std::vector<ZipMember> members = ReadZipDirectory(file);
  std::vector<std::string_view> names;
  // Members that are not compressed count too, since they could all share the same bytes.
  uint64_t allowance = std::max(options.max_expanded_bytes, file.size());
  for (const ZipMember& member : members) {
    if (member.size > allowance) {
      Fail(SW_INVALID_ARGUMENT, "the archive expands past the limit of ",
           options.max_expanded_bytes, " bytes; if you trust it, raise max_expanded_bytes");
    }
    allowance -= member.size;
    names.push_back(absl::StripSuffix(member.name, kSuffix));
  }
  CheckNames(names);

  Arrays arrays;
  arrays.reserve(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    try {
      arrays.push_back({std::string(names[i]), Extract(file, members[i], options.device)});
    } catch (const SystemError&) {
      throw;
    } catch (const Error& error) {
      Fail(error.code(), "member ", Quote(members[i].name), ": ", error.what());
    }
  }
  return arrays;
}

void SaveNpz(const OutputFile& file, const Arrays& arrays, bool compress) {
  std::vector<NpyImage> images;  // First, to refuse a dtype before any long work.
  images.reserve(arrays.size());
  for (const NamedArray& array : arrays) images.push_back(MakeNpyImage(*array.view));
  ZipWriter writer(file);
  for (size_t i = 0; i < arrays.size(); ++i) {
    writer.Add(absl::StrCat(arrays[i].name.value_or(""), kSuffix), images[i].header,
               Pieces(images[i].elements), compress);
  }
  writer.Finish();
}

}  // namespace sw::io
