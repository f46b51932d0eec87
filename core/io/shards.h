// A model in several .safetensors files, and the JSON index that says which has each tensor:
//
//   {"metadata": {"total_size": 64}, "weight_map": {"w": "model-00001-of-00002.safetensors", ...}}
#pragma once

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

// The tensors that the index names, in its order.
Arrays LoadShards(const InputFile& index, const std::filesystem::path& folder,
                  const LoadOptions& options);
// The strings, numbers and bools of the index's "metadata", all as text.
Metadata LoadIndexMetadata(const InputFile& index);

}  // namespace sw::io
