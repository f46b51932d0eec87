#include <algorithm>

#include "absl/strings/strip.h"
#include "core/io/formats.h"
#include "core/io/npy.h"
#include "core/io/zip.h"

namespace sw::io {
namespace {

constexpr std::string_view kSuffix = ".npy";

NamedArray Extract(const InputFile& file, const ZipMember& member, Device& device) {
  NamedArray array = {std::string(absl::StripSuffix(member.name, kSuffix))};
  const std::string part = "member " + Quote(member.name);
  Within(part, [&] {
    ZipMemberReader reader(file, member);
    const Source source = [&](std::span<std::byte> bytes) { reader.Read(bytes); };
    StoredArray stored;
    try {
      stored = ReadNpyHeader(source, member.size);
    } catch (const NoArray& reason) {
      array.refusal.emplace(reason.code(), absl::StrCat(part, ": ", reason.what()));
      return;
    }
    if (stored.size() != reader.left()) {
      Fail(SW_INVALID_ARGUMENT, "the header accounts for ", stored.size(), " of ", reader.left(),
           " bytes");
    }
    array.view = ReadArray(source, stored, device);
    reader.Finish();
  });
  return array;
}

// Members that are not compressed count too, since they could all share the same bytes.
void CheckExpansion(const std::vector<ZipMember>& members, uint64_t file_size,
                    const LoadOptions& options) {
  const uint64_t best = std::min(file_size, UINT64_MAX / kBestDeflateRatio) * kBestDeflateRatio;
  const uint64_t limit = options.max_expanded_bytes.value_or(best);
  uint64_t total = 0;
  for (const ZipMember& member : members) {
    if (member.size > std::max(limit, file_size) - total) {
      Fail(SW_INVALID_ARGUMENT, "the archive expands past the limit of ", limit,
           " bytes; if you trust it, raise max_expanded_bytes");
    }
    total += member.size;
  }
  CheckFitsMemory(total, options.device, /*could_map=*/false);
}

}  // namespace

Arrays LoadNpz(const InputFile& file, const LoadOptions& options) {
  const std::vector<ZipMember> members = ReadZipDirectory(file);
  CheckExpansion(members, file.size(), options);
  std::vector<std::string_view> names;
  names.reserve(members.size());
  for (const ZipMember& member : members) names.push_back(absl::StripSuffix(member.name, kSuffix));
  CheckNames(names);

  Arrays arrays;
  arrays.reserve(members.size());
  for (const ZipMember& member : members) arrays.push_back(Extract(file, member, options.device));
  RequireAnArray(arrays);
  return arrays;
}

void SaveNpz(OutputFile& file, const Arrays& arrays, bool compress) {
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
