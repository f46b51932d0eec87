// Loads and saves arrays, in the format that a file's contents or name call for.
#pragma once

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

Arrays Load(std::string_view path, const LoadOptions& options);
Metadata LoadMetadata(std::string_view path);
void Save(std::string_view path, const Arrays& arrays, const Metadata& metadata, bool compress);

}  // namespace sw::io
