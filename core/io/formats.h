// Loads and saves arrays and programs, in the format that a file's contents or name call for.
#pragma once

#include <functional>

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

// What is to be saved.
struct Contents {
  Arrays arrays;
  std::optional<Metadata> metadata;
  bool compress = false;
};

Arrays Load(std::string_view path, const LoadOptions& options);
Arrays Load(const sw_file_stream& stream, const LoadOptions& options);
Metadata LoadMetadata(std::string_view path);
Metadata LoadMetadata(const sw_file_stream& stream);
void Save(std::string_view path, const Contents& contents);
void Save(const sw_file_stream& stream, const Contents& contents);

// NumPy's .npz format: a ZIP archive of .npy files.
Arrays LoadNpz(const InputFile& file, const LoadOptions& options);
void SaveNpz(OutputFile& file, const Arrays& arrays, bool compress);

// The .safetensors format: the length of a JSON header, that header, and the tensors' bytes.
bool StartsSafetensors(std::string_view start);
bool SafetensorsHolds(DType dtype);

// A .stridewise file gives its members instead of its tensors.
Arrays LoadSafetensors(const InputFile& file, const LoadOptions& options);
// Only those of these names, in this order. Fails if one is missing.
Arrays LoadNamedSafetensors(const InputFile& file, std::span<const std::string_view> names,
                            const LoadOptions& options);
Metadata LoadSafetensorsMetadata(const InputFile& file);
void SaveSafetensors(OutputFile& file, const Arrays& arrays, const Metadata& metadata);

// The .stridewise format: .safetensors whose metadata describes programs and arrays under this key.
// docs/program-format.md specifies it.
inline constexpr std::string_view kProgramsKey = "stridewise.programs";

// The tensors are loaded only once the description has been parsed.
Arrays LoadPrograms(std::string_view description, const std::function<Arrays()>& load_tensors,
                    Device& device);
void SavePrograms(OutputFile& file, const Arrays& members, Metadata metadata);

// A model in several .safetensors files, and the JSON index that says which has each tensor:
//
//   {"metadata": {"total_size": 64}, "weight_map": {"w": "model-00001-of-00002.safetensors", ...}}
//
// The tensors that the index names, in its order.
Arrays LoadShards(const InputFile& index, const std::filesystem::path& folder,
                  const LoadOptions& options);
// The strings, numbers and bools of the index's "metadata", all as text.
Metadata LoadIndexMetadata(const InputFile& index);

}  // namespace sw::io
