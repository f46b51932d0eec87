#include "core/device/kernel_store.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib-ng.h>

#include <algorithm>
#include <random>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/base/stdio_file.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

// The bound is kept for each shard by itself, so that a save looks at few files.
constexpr uint32_t kShards = 32;
constexpr uintmax_t kShardBytes = uintmax_t{8} << 20;
constexpr uintmax_t kLeastFileBytes = 4096;

// An entry is its key and the binary, compressed, then their length, then the checksum of all that.
constexpr size_t kHexLength = 8;
// The quickest level that fits its codes to the data, which then shrinks to less than half.
constexpr int kCompressionLevel = 2;

uint32_t Crc(std::string_view bytes) { return static_cast<uint32_t>(absl::ComputeCrc32c(bytes)); }
std::string Hex(uint32_t number) { return absl::StrCat(absl::Hex(number, absl::kZeroPad8)); }

// Empty if it fails.
std::string Pack(std::string_view text) {
  size_t size = zng_compressBound(text.size());
  std::string entry(size, '\0');
  if (zng_compress2(reinterpret_cast<uint8_t*>(entry.data()), &size,
                    reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                    kCompressionLevel) != Z_OK) {
    return {};
  }
  entry.resize(size);
  entry += Hex(text.size());
  return entry + Hex(Crc(entry));
}

// Empty if the entry is damaged.
std::string Unpack(std::string_view entry) {
  if (entry.size() < 2 * kHexLength) return {};
  const std::string_view checked = entry.substr(0, entry.size() - kHexLength);
  const std::string_view packed = checked.substr(0, checked.size() - kHexLength);
  size_t size = 0;
  if (!entry.ends_with(Hex(Crc(checked))) ||
      !absl::SimpleHexAtoi(checked.substr(packed.size()), &size) || size > kShardBytes) {
    return {};
  }
  std::string text(size, '\0');
  if (zng_uncompress(reinterpret_cast<uint8_t*>(text.data()), &size,
                     reinterpret_cast<const uint8_t*>(packed.data()), packed.size()) != Z_OK) {
    return {};
  }
  return text;
}

// The entries are code that we run, so nobody else may have been able to put one there.
bool IsWritableByUserAlone(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Removes the least recently used files, and with them what a killed writer left behind.
void MakeRoom(const fs::path& shard, uintmax_t wanted) {
  struct File {
    fs::file_time_type used;
    uintmax_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(shard)) {
    File file{entry.last_write_time(error), entry.file_size(error), entry.path()};
    if (!error) files.push_back(std::move(file));
  }
  std::ranges::sort(files, std::greater(), &File::used);
  uintmax_t total = std::max(wanted, kLeastFileBytes);
  for (const File& file : files) {
    total += std::max(file.bytes, kLeastFileBytes);
    if (total > kShardBytes) fs::remove(file.path, error);
  }
}

void WriteAtomically(const fs::path& file, std::string_view contents) {
  fs::path draft = file;
  draft += absl::StrCat(".", Hex(std::random_device()()));
  StdioFile stream = OpenStdioFile(draft, "wb");
  const bool is_written = stream &&
                          std::fwrite(contents.data(), contents.size(), 1, stream.get()) == 1 &&
                          std::fclose(stream.release()) == 0;
  std::error_code error;
  if (is_written) fs::rename(draft, file, error);
  if (!is_written || error) fs::remove(draft, error);
}

}  // namespace

fs::path KernelStoreFolder() {
  const char* setting = Setting("cache_dir");
  if (setting != nullptr) return MeansOff(setting) ? fs::path() : setting;
  const fs::path user_folder = UserCacheFolder();
  return user_folder.empty() ? user_folder : user_folder / "stridewise";
}

StoredKernel::StoredKernel(const fs::path& folder, std::string key) : key_(std::move(key)) {
  const uint32_t hash = Crc(key_);
  file_ = folder / "kernels" / absl::StrCat("shard-", hash % kShards) /
          absl::StrCat(Hex(hash), "-", key_.size());
}

std::optional<StoredKernel> StoredKernel::For(std::string_view driver, const DeviceTraits& device,
                                              const sw_executable_source& source) {
  const fs::path folder = KernelStoreFolder();
  if (folder.empty()) return std::nullopt;
  const auto* size = source.workgroup_size;
  std::string key = absl::StrCat(
      driver, "\n", device.vendor, "\n", device.description, "\n", device.driver_version, "\n",
      source.format, " ", source.entry_point, " ", size[0], " ", size[1], " ", size[2], " ",
      source.binding_count, " ", source.constant_bytes, " ", source.code_size, "\n",
      std::string_view(static_cast<const char*>(source.code), source.code_size));
  return StoredKernel(folder, std::move(key));
}

std::string StoredKernel::Load() const {
  if (!IsWritableByUserAlone(file_.parent_path().parent_path())) return {};
  std::error_code error;
  const uintmax_t size = fs::file_size(file_, error);
  if (error || size > kShardBytes) return {};
  std::string contents(size, '\0');
  const StdioFile stream = OpenStdioFile(file_, "rb");
  if (!stream || std::fread(contents.data(), contents.size(), 1, stream.get()) != 1) return {};
  const std::string text = Unpack(contents);
  std::string_view body = text;
  if (!absl::ConsumePrefix(&body, key_)) return {};
  fs::last_write_time(file_, fs::file_time_type::clock::now(), error);
  return std::string(body);
}

void StoredKernel::Save(std::string_view binary) const {
  if (binary.empty() || key_.size() + binary.size() > kShardBytes) return;
  const std::string contents = Pack(absl::StrCat(key_, binary));
  if (contents.empty()) return;
  try {
    const fs::path shard = file_.parent_path();
    if (fs::create_directories(shard.parent_path())) {
      fs::permissions(shard.parent_path(), fs::perms::owner_all);
    }
    if (!IsWritableByUserAlone(shard.parent_path())) return;
    fs::create_directory(shard);
    MakeRoom(shard, contents.size());
    WriteAtomically(file_, contents);
  } catch (const std::exception&) {
    return;  // A folder that cannot be written only costs the next process a compilation.
  }
}

}  // namespace sw
