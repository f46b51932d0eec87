#include "core/io/formats.h"

#include <algorithm>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/io/npy.h"

namespace sw::io {
namespace {

enum class Format : uint8_t { kNpy, kNpz, kSafetensors, kPrograms, kShardIndex };

const char* ExtensionOf(Format format) {
  if (format == Format::kNpy) return ".npy";
  if (format == Format::kPrograms) return ".stridewise";
  return format == Format::kNpz ? ".npz" : ".safetensors";
}

std::optional<Format> FormatByName(std::string_view path) {
  for (const Format format :
       {Format::kNpy, Format::kNpz, Format::kSafetensors, Format::kPrograms}) {
    if (absl::EndsWithIgnoreCase(path, ExtensionOf(format))) return format;
  }
  return std::nullopt;
}

// The end of "weights.pt" claims a format, whereas that of "rate0.01" does not.
bool HasExtension(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  return extension.size() > 1 && !absl::ascii_isdigit(extension[1]);
}

// The length of a .safetensors header may start likewise, but its upper half is zero.
bool StartsPickle(std::string_view start) {
  const bool has_length = start.find_first_not_of('\0', 4) == sizeof(uint64_t);
  return !has_length && start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
}

bool StartsJsonObject(std::string_view start) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return absl::StripLeadingAsciiWhitespace(absl::StripPrefix(start, kByteOrderMark))
      .starts_with('{');
}

bool IsInSafetensors(std::optional<Format> format) {
  return format == Format::kSafetensors || format == Format::kPrograms;
}

// Only the header tells a .stridewise file from other .safetensors files.
Format FormatByContents(const InputFile& file, std::string_view path) {
  const std::string start = ReadStart(file);
  if (start.starts_with(kNpyMagic)) return Format::kNpy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return Format::kNpz;
  if (StartsSafetensors(start)) return Format::kSafetensors;
  if (StartsPickle(start)) {
    Fail(SW_INVALID_ARGUMENT, "it holds pickled Python objects, which are never loaded");
  }
  if (IsInSafetensors(FormatByName(path))) return Format::kSafetensors;
  if (StartsJsonObject(start)) return Format::kShardIndex;
  Fail(SW_INVALID_ARGUMENT, "it is not in the .npy, .npz, .safetensors or .stridewise format");
}

bool HasProgram(const Arrays& arrays) {
  return std::ranges::any_of(arrays, [](const NamedArray& each) { return bool{each.program}; });
}

void CheckNaming(Format format, const Arrays& arrays) {
  if (IsOneUnnamed(arrays) && (format == Format::kNpy || format == Format::kPrograms)) return;
  if (format == Format::kNpy) {
    Fail(SW_INVALID_ARGUMENT, ".npy holds one array without a name; use .npz or .safetensors");
  }
  CheckNames(arrays);
}

// For a name that tells none.
Format FormatFor(const Contents& contents) {
  if (HasProgram(contents.arrays)) return Format::kPrograms;
  if (contents.metadata) return Format::kSafetensors;
  return IsOneUnnamed(contents.arrays) ? Format::kNpy : Format::kNpz;
}

// `folder` holds the file, unless that is a stream.
Arrays LoadFrom(const InputFile& file, std::string_view name,
                const std::optional<std::filesystem::path>& folder, const LoadOptions& options) {
  const Format format = FormatByContents(file, name);
  if (format == Format::kNpy) return {{std::nullopt, LoadNpy(file, options)}};
  if (format == Format::kNpz) return LoadNpz(file, options);
  if (format == Format::kSafetensors) return LoadSafetensors(file, options);
  if (!folder) {
    Fail(SW_INVALID_ARGUMENT, "it is JSON; load a sharded model's index by its path, ",
         "which tells where the shards are");
  }
  return LoadShards(file, *folder, options);
}

Metadata LoadMetadataFrom(const InputFile& file, std::string_view name) {
  const Format format = FormatByContents(file, name);
  if (format == Format::kShardIndex) return LoadIndexMetadata(file);
  return format == Format::kSafetensors ? LoadSafetensorsMetadata(file) : Metadata();
}

template <typename Target>
void SaveTo(const Target& target, Format format, const Contents& contents) {
  const Metadata metadata = contents.metadata.value_or(Metadata());
  if (contents.compress && format != Format::kNpz) {
    Fail(SW_INVALID_ARGUMENT, "only .npz can be compressed");
  }
  if (!metadata.empty() && !IsInSafetensors(format)) {
    Fail(SW_INVALID_ARGUMENT, "only .safetensors and .stridewise hold metadata");
  }
  if (std::ranges::count(metadata, kProgramsKey, &Metadata::value_type::first) > 0) {
    Fail(SW_INVALID_ARGUMENT, "the key ", Quote(kProgramsKey), " is reserved");
  }
  if (HasProgram(contents.arrays) && format != Format::kPrograms) {
    Fail(SW_WRONG_TYPE, "only .stridewise holds programs");
  }
  CheckNaming(format, contents.arrays);
  const std::unique_ptr<OutputFile> file = OpenOutput(target);
  if (format == Format::kNpy) SaveNpy(*file, *contents.arrays[0].view);
  if (format == Format::kNpz) SaveNpz(*file, contents.arrays, contents.compress);
  if (format == Format::kSafetensors) SaveSafetensors(*file, contents.arrays, metadata);
  if (format == Format::kPrograms) SavePrograms(*file, contents.arrays, metadata);
  file->Commit();
}

}  // namespace

Arrays Load(std::string_view path, const LoadOptions& options) {
  return LoadFrom(*OpenInput(path), path, std::filesystem::path(path).parent_path(), options);
}

Arrays Load(const sw_file_stream& stream, const LoadOptions& options) {
  return LoadFrom(*OpenInput(stream), absl::NullSafeStringView(stream.name), std::nullopt, options);
}

Metadata LoadMetadata(std::string_view path) { return LoadMetadataFrom(*OpenInput(path), path); }

Metadata LoadMetadata(const sw_file_stream& stream) {
  return LoadMetadataFrom(*OpenInput(stream), absl::NullSafeStringView(stream.name));
}

void Save(std::string_view path, const Contents& contents) {
  std::filesystem::path target = path;
  if (const std::optional<Format> format = FormatByName(path))
    return SaveTo(target, *format, contents);
  const std::filesystem::path name = target.filename();
  if (name.empty() || name == "." || name == "..")
    throw SystemError(path.empty() ? ENOENT : EISDIR);
  if (HasExtension(name)) {
    Fail(SW_INVALID_ARGUMENT,
         "the name must end in .npy, .npz, .safetensors or .stridewise, or have no extension");
  }
  const Format format = FormatFor(contents);
  SaveTo(target.concat(ExtensionOf(format)), format, contents);
}

void Save(const sw_file_stream& stream, const Contents& contents) {
  const std::optional<Format> format = FormatByName(absl::NullSafeStringView(stream.name));
  SaveTo(stream, format.value_or(FormatFor(contents)), contents);
}

}  // namespace sw::io
