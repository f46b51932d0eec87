// The .safetensors format: the length of a JSON header, that header, and the tensors' bytes.
#pragma once

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

bool StartsSafetensors(std::string_view start);

Arrays LoadSafetensors(const InputFile& file, const LoadOptions& options);
// Only those of these names, in this order. Fails if one is missing.
Arrays LoadNamedSafetensors(const InputFile& file, std::span<const std::string_view> names,
                            const LoadOptions& options);
Metadata LoadSafetensorsMetadata(const InputFile& file);
void SaveSafetensors(OutputFile& file, const Arrays& arrays, const Metadata& metadata);

}  // namespace sw::io
