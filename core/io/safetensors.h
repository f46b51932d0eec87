// The .safetensors format: the length of a JSON header, that header, and the tensors' bytes.
#pragma once

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

Arrays LoadSafetensors(const InputFile& file, const LoadOptions& options);
Metadata LoadSafetensorsMetadata(const InputFile& file);
void SaveSafetensors(const OutputFile& file, const Arrays& arrays, const Metadata& metadata);

}  // namespace sw::io
