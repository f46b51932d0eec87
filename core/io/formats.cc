#include "core/io/formats.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/io/safetensors.h"

namespace sw::io {
namespace {

enum class Format : uint8_t { kNpy, kNpz, kSafetensors };

std::optional<Format> FormatByName(std::string_view path) {
  if (absl::EndsWithIgnoreCase(path, ".npy")) return Format::kNpy;
  if (absl::EndsWithIgnoreCase(path, ".npz")) return Format::kNpz;
  if (absl::EndsWithIgnoreCase(path, ".safetensors")) return Format::kSafetensors;
  return std::nullopt;
}

Format FormatByContents(const InputFile& file, std::string_view path) {
  constexpr size_t kJsonStart = 8;
  std::string start(std::min<uint64_t>(file.size(), 32), '\0');
  file.Read(0, std::as_writable_bytes(std::span(start)));
  if (start.empty()) Fail(SW_INVALID_ARGUMENT, "the file is empty");
  if (start.starts_with(kNpyMagic)) return Format::kNpy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return Format::kNpz;
  // Safetensors has no signature, but the length of its header has at most 32 bits.
  const bool has_length =
      start.size() > kJsonStart && start.find_first_not_of('\0', 4) == kJsonStart;
  if (has_length && start[kJsonStart] == '{') return Format::kSafetensors;
  if (!has_length && start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) {
    Fail(SW_INVALID_ARGUMENT, "it holds pickled Python objects, which are never loaded");
  }
  if (start.starts_with("version https://git-lfs")) {
    Fail(SW_INVALID_ARGUMENT, "it is a Git LFS pointer, not the file that it stands for");
  }
  if (FormatByName(path) == Format::kSafetensors) return Format::kSafetensors;
  Fail(SW_INVALID_ARGUMENT, "it is not in the .npy, .npz or .safetensors format");
}

void CheckNaming(Format format, const Arrays& arrays) {
  if (format == Format::kNpy) {
    if (arrays.size() == 1 && !arrays[0].name) return;
    Fail(SW_INVALID_ARGUMENT, ".npy holds one array without a name; use .npz or .safetensors");
  }
  std::vector<std::string_view> names;
  names.reserve(arrays.size());
  for (const NamedArray& array : arrays) {
    if (!array.name) Fail(SW_INVALID_ARGUMENT, "this format needs a name for each array");
    names.emplace_back(*array.name);
  }
  CheckNames(std::move(names));
}

}  // namespace

Arrays Load(std::string_view path, const LoadOptions& options) {
  const InputFile file(path);
  const Format format = FormatByContents(file, path);
  if (format == Format::kNpy) return {{std::nullopt, LoadNpy(file, options)}};
  return format == Format::kNpz ? LoadNpz(file, options) : LoadSafetensors(file, options);
}

Metadata LoadMetadata(std::string_view path) {
  const InputFile file(path);
  if (FormatByContents(file, path) != Format::kSafetensors) return {};
  return LoadSafetensorsMetadata(file);
}

void Save(std::string_view path, const Arrays& arrays, const Metadata& metadata, bool compress) {
  const std::optional<Format> format = FormatByName(path);
  if (!format) Fail(SW_INVALID_ARGUMENT, "the name must end in .npy, .npz or .safetensors");
  if (compress && format != Format::kNpz) Fail(SW_INVALID_ARGUMENT, "only .npz can be compressed");
  if (!metadata.empty() && format != Format::kSafetensors) {
    Fail(SW_INVALID_ARGUMENT, "only .safetensors holds metadata");
  }
  CheckNaming(*format, arrays);
  OutputFile file(path);
  switch (*format) {
    case Format::kNpy: SaveNpy(file, *arrays[0].view); break;
    case Format::kNpz: SaveNpz(file, arrays, compress); break;
    case Format::kSafetensors: SaveSafetensors(file, arrays, metadata); break;
  }
  file.Commit();
}

}  // namespace sw::io
