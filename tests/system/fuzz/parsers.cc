// The text of a kernel, and the contents of .npy, .npz, .safetensors and .stridewise files.

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "stridewise/stridewise.hpp"
#include "tests/system/fuzz/op_programs.h"
#include "tests/system/fuzz/targets.h"

namespace stridewise::fuzz {
namespace {

template <typename Call>
bool IsTaken(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == SW_INTERNAL) throw;
    return false;
  }
  return true;
}

View Matrix() { return FromHost(GetDevice("local-sync"), {2, 3}, std::vector<float>(6, 1.5F)); }

// Compiles the kernel but does not run it, since it may never end.
bool RunKernel(std::string_view input) {
  return IsTaken([&] {
    const Function kernel = MakeKernel(std::string(input).c_str());
    const Function caller = Fuse("caller", [&](const sw_list* arguments) {
      Dispatch(kernel, {4}, ViewAt(arguments, 0), ViewAt(arguments, 1), 3);
      return 0;
    });
    const View counts = FromHost(GetDevice("local-sync"), {4}, std::vector<int32_t>(4));
    List kernels;
    Check(sw_function_explain(caller, MakeList(Matrix(), counts), kernels.out()));
  });
}

std::vector<std::string> KernelSeeds() {
  return {R"(def k(x, counts, n):
    i = sw.global_id(0)
    row = x[i % 2]
    for j in range(1, row.shape[0], 2):
        if row[j] > 0.5 and not i == n:
            continue
        elif 0 <= j < 2:
            break
        row[j] += sw.sqrt(abs(row[-1])) ** 2 / 1e-3
    counts[i] = (i << 2 | 0x1F) // n if i else -1
)",
          R"(def pair(a, b):
    """A helper."""
    if a > b:
        return b, a
    return a, b

def k(x, counts, n):
    tile = sw.local_array((4, 2), sw.float32)
    low, high = pair(x[0, 1], x[1, 2])  # a comment
    while n > 0:
        n -= 1
    tile[sw.local_id(0) % 4, 0] = max(low, high)
    sw.barrier()
    sw.atomic_add(counts, 0, int(tile[0, 0]))
)"};
}

class TemporaryFile {
 public:
  explicit TemporaryFile(const char* suffix)
      : path_(std::filesystem::temp_directory_path() /
              ("stridewise-fuzz-" + std::to_string(getpid()) + suffix)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path()); }

  const char* path() const { return path_.c_str(); }

 private:
  std::filesystem::path path_;
};

// The library tells the format by the contents.
bool RunFile(std::string_view input) {
  const TemporaryFile file("");
  std::ofstream(file.path(), std::ios::binary) << input;
  List list;
  IsTaken([&] { Check(sw_file_load_metadata(file.path(), list.out())); });
  return IsTaken([&] {
    Check(sw_file_load(file.path(), GetDevice("local-sync"), 0, 1 << 20, list.out()));
    int64_t size = 0;
    Check(sw_list_size(list, &size));
    for (int64_t i = 1; i < size; i += 2) {
      sw_kind kind = SW_KIND_NULL;
      Check(sw_list_kind(list, i, &kind));
      if (kind != SW_KIND_VIEW) continue;  // A program may never end.
      // An array of a .stridewise file may repeat its elements any number of times.
      double count = 1;
      for (const int64_t extent : Shape(ViewAt(list, i))) count *= static_cast<double>(extent);
      if (count < 1e7) Op("copy", ViewAt(list, i));
    }
  });
}

std::string Contents(const char* path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

std::string Saved(const char* suffix, const List& arrays, const List& metadata, uint32_t flags) {
  const TemporaryFile file(suffix);
  Check(sw_file_save(file.path(), arrays, metadata, flags));
  return Contents(file.path());
}

std::vector<std::string> FileSeeds() {
  const List two = MakeList("a", Matrix(), "b", Op("less", Matrix(), 2));
  return {Saved(".npy", MakeList(nullptr, Matrix()), {}, 0),
          Saved(".npy", MakeList(nullptr, Op("matrix_transpose", Matrix())), {}, 0),
          Saved(".npz", two, {}, 0),
          Saved(".npz", two, {}, SW_SAVE_COMPRESSED),
          Saved(".safetensors", two, MakeList("key", "value"), 0),
          Contents(SAVED_PROGRAMS)};
}

std::vector<std::string> ProgramSeeds() {
  std::vector<std::string> seeds;
  for (const Function& program : ProgramOfEachOp()) {
    seeds.push_back(Saved(".stridewise", MakeList(nullptr, program), {}, 0));
  }
  return seeds;
}

}  // namespace

Target KernelTarget() { return {"kernel", RunKernel, KernelSeeds}; }
Target FileTarget() { return {"file", RunFile, FileSeeds}; }
Target ProgramTarget() { return {"program", RunFile, ProgramSeeds}; }

}  // namespace stridewise::fuzz
