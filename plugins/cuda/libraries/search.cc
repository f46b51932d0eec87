#include "cuda/libraries/search.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

namespace sw::cuda {
namespace {

constexpr int kOldestCuda = 12;
constexpr int kNewestCuda = 13;

std::vector<std::string> FoldersOf(const LibraryName& name) {
  const char* path = plugin::host->setting("library_path");
  std::vector<std::string> folders;
  for (const auto part : std::views::split(std::string_view(path != nullptr ? path : ""), ':')) {
    const std::string folder(part.begin(), part.end());
    if (!folder.starts_with('/')) continue;
    folders.insert(folders.end(), {folder + "/", folder + "/nvidia/cu13/lib/",
                                   folder + "/nvidia/" + name.package + "/lib/"});
  }
  return folders;
}

}  // namespace

plugin::Library OpenLibrary(const Api& api, const LibraryName& name) {
  int version = 0;
  SW_CUDA_CALL(api, cuDriverGetVersion, &version);
  const std::string stem = std::string("lib") + name.stem + ".so";
  std::vector<std::string> files;
  for (int major = std::min(version / 1000, kNewestCuda); major >= kOldestCuda; --major) {
    files.push_back(stem + "." + std::to_string(major - name.version_lag));
  }
  std::vector<std::pair<std::string, int>> places = {{"", RTLD_NOLOAD}};
  for (const std::string& folder : FoldersOf(name)) places.emplace_back(folder, 0);
  places.emplace_back("", 0);
  for (const auto& [folder, flags] : places) {
    for (const std::string& file : files) {
      void* handle = dlopen((folder + file).c_str(), RTLD_NOW | RTLD_LOCAL | flags);
      if (handle != nullptr) return {handle, name.stem};
    }
  }
  throw Error(SW_UNAVAILABLE, "cannot open a " + stem + " of CUDA 12 or 13 that suits the driver");
}

}  // namespace sw::cuda
