// A C stream that closes itself. The core has no iostreams, since their locales would add half a
// megabyte to a library that is linked statically.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace sw {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using StdioFile = std::unique_ptr<std::FILE, CloseFile>;

// Null if it cannot be opened.
inline StdioFile OpenStdioFile(const std::filesystem::path& path, const char* mode) {
  return StdioFile(std::fopen(path.c_str(), mode));
}

}  // namespace sw
