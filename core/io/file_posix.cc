#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "core/io/file.h"

namespace sw::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kEveryone = 0666;  // which the umask narrows

// Repeats a call that a signal interrupted, and throws if it fails.
template <typename Call>
auto Checked(const Call& call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw SystemError(errno);
  }
}

void CheckRegular(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw SystemError(EISDIR);
  if (!S_ISREG(status.st_mode)) Fail(SW_INVALID_ARGUMENT, "it is not a regular file");
}

// The result is absolute, and need not exist.
fs::path FollowLinks(const fs::path& start) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(start, error);
  if (error) throw SystemError(error.value());
  for (int i = 0; i < kMostLinks; ++i) {
    const fs::path next = fs::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / next;
  }
  throw SystemError(ELOOP);
}

fs::path TemporaryBeside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() /
         absl::StrCat(".stridewise-", absl::Hex(random()), absl::Hex(random()), ".tmp");
}

std::string PathOf(int descriptor) { return absl::StrCat("/proc/self/fd/", descriptor); }

// A file without a name leaves nothing behind if the process is killed. -1 where there are none.
int OpenUnnamed([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0 || access(PathOf(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
#endif
  return -1;
}

// As far as the user and the file system allow.
void TakeOverAccess(int descriptor, const struct stat& old) {
  const bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                          fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(descriptor, old.st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0)));
}

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (value >= 0) close(value);
  }

  int value = -1;
};

class RegularFile : public InputFile {
 public:
  explicit RegularFile(const fs::path& path);

  uint64_t size() const override { return size_; }
  std::shared_ptr<std::byte> Map() const override;

 private:
  bool allows_threads() const override { return true; }
  void ReadBytes(uint64_t offset, std::span<std::byte> bytes) const override;

  Descriptor descriptor_;
  uint64_t size_ = 0;
};

class Replacement : public OutputFile {
 public:
  explicit Replacement(const fs::path& path);
  ~Replacement() override;

  bool can_overwrite() const override { return true; }
  void Commit() override;

 private:
  void WriteBytes(uint64_t offset, std::span<const std::byte> bytes) override;

  fs::path target_;
  fs::path temporary_;  // empty while the file has no name
  Descriptor descriptor_;
};

RegularFile::RegularFile(const fs::path& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor_.value =
      Checked([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY); });
  struct stat status{};
  Checked([&] { return fstat(descriptor_.value, &status); });
  CheckRegular(status);
  size_ = status.st_size;
}

void RegularFile::ReadBytes(uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = Checked([&] {
      return pread(descriptor_.value, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    if (count == 0) Fail(SW_INVALID_ARGUMENT, "the file is truncated");
    offset += count;
    bytes = bytes.subspan(count);
  }
}

std::shared_ptr<std::byte> RegularFile::Map() const {
  void* address = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                       descriptor_.value, 0);
  if (address == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(address), [size = size_](std::byte* p) { munmap(p, size); }};
}

Replacement::Replacement(const fs::path& path) : target_(FollowLinks(path)) {
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) throw SystemError(errno);
  if (exists) {
    CheckRegular(old);
    // Renaming would replace even a file that its owner has protected.
    Checked([&] { return faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS); });
  }
  const mode_t mode = exists ? S_IRUSR | S_IWUSR : kEveryone;
  descriptor_.value = OpenUnnamed(target_.parent_path(), mode);
  if (descriptor_.value < 0) {
    temporary_ = TemporaryBeside(target_);
    descriptor_.value = Checked(
        [&] { return open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); });
  }
  if (exists) TakeOverAccess(descriptor_.value, old);
}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Replacement::WriteBytes(uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = Checked([&] {
      return pwrite(descriptor_.value, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void Replacement::Commit() {
  Checked([&] { return fsync(descriptor_.value); });
  if (temporary_.empty()) {
    const fs::path name = TemporaryBeside(target_);
    const std::string self = PathOf(descriptor_.value);
    Checked(
        [&] { return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW); });
    temporary_ = name;
  }
  Checked([&] { return std::rename(temporary_.c_str(), target_.c_str()); });
  temporary_.clear();

  // The file is in place by now, so a folder that cannot be flushed is no failure.
  Descriptor folder;
  folder.value = open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder.value >= 0) fsync(folder.value);
}

}  // namespace

std::unique_ptr<InputFile> OpenInput(const fs::path& path) {
  return std::make_unique<RegularFile>(path);
}

std::unique_ptr<OutputFile> OpenOutput(const fs::path& path) {
  return std::make_unique<Replacement>(path);
}

}  // namespace sw::io
