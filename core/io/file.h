// What loading and saving need from the operating system: reading, mapping, and replacing a file
// in one step.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <system_error>

#include "core/base/error.h"
#include "stridewise/file.h"

namespace sw::io {

class SystemError : public Error {
 public:
  // `cause` is a value of errno.
  explicit SystemError(int cause)
      : Error(SW_IO_ERROR, std::generic_category().message(cause)), cause_(cause) {}
  int cause() const { return cause_; }

 private:
  int cause_;
};

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int value = -1;
};

class InputFile {
 public:
  // Refuses all but regular files.
  explicit InputFile(const std::filesystem::path& path);

  uint64_t size() const { return size_; }
  // Fails if the file ends sooner.
  void Read(uint64_t offset, std::span<std::byte> bytes) const;
  // All of it, as memory whose changes never reach the file. Null if the system cannot map it.
  std::shared_ptr<std::byte> Map() const;

 private:
  Descriptor descriptor_;
  uint64_t size_ = 0;
};

// A file that appears under its name, whole, on Commit. Until then nothing there changes.
class OutputFile {
 public:
  // Replaces what a symbolic link points to, and takes over that file's owner and permissions.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Write(uint64_t offset, std::span<const std::byte> bytes) const;
  void Commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // empty while the file has no name
  Descriptor descriptor_;
};

}  // namespace sw::io
