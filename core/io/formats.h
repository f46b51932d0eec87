// Loads and saves arrays, in the format that a file's contents or name call for.
#pragma once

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

}  // namespace sw::io
