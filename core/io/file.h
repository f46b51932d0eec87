// Where loading gets its bytes and saving puts them: a file of the operating system's, or a stream
// of the caller's. Long reads and writes can be interrupted.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <system_error>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "stridewise/file.h"

namespace sw::io {

class SystemError : public Error {
 public:
  // `cause` is a value of errno.
  explicit SystemError(int cause) : SystemError(cause, std::generic_category().message(cause)) {}
  SystemError(int cause, const std::string& message) : Error(SW_IO_ERROR, message), cause_(cause) {}
  int cause() const { return cause_; }

 private:
  int cause_;
};

// Runs `body`, and names the part of a file that it works on in any failure.
template <typename Body>
auto Within(std::string_view part, const Body& body) {
  try {
    return body();
  } catch (const SystemError& error) {
    throw SystemError(error.cause(), absl::StrCat(part, ": ", error.what()));
  } catch (const Error& error) {
    Fail(error.code(), part, ": ", error.what());
  }
}

class InputFile {
 public:
  struct Range {
    uint64_t offset;
    std::span<std::byte> bytes;
  };

  InputFile() = default;
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile() = default;

  virtual uint64_t size() const = 0;
  // Fails if the file ends sooner.
  void Read(uint64_t offset, std::span<std::byte> bytes) const;
  // Reads them all, with up to that many threads where the file allows several.
  void ReadRanges(std::span<const Range> ranges, int64_t threads) const;
  // All of it, as memory whose changes never reach the file. Null if it cannot be mapped.
  virtual std::shared_ptr<std::byte> Map() const { return nullptr; }

 private:
  virtual bool allows_threads() const { return false; }
  virtual void ReadBytes(uint64_t offset, std::span<std::byte> bytes) const = 0;
  void CheckRange(const Range& range) const;

  mutable InterruptTimer timer_;
};

class OutputFile {
 public:
  OutputFile() = default;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  virtual ~OutputFile() = default;

  uint64_t size() const { return size_; }
  void Append(std::span<const std::byte> bytes);
  void Append(std::string_view text) { Append(std::as_bytes(std::span(text))); }

  virtual bool can_overwrite() const { return false; }
  // Replaces bytes that were appended, if the file can.
  void Overwrite(uint64_t offset, std::string_view text) {
    WriteBytes(offset, std::as_bytes(std::span(text)));
  }

  // Follows the last write.
  virtual void Commit() {}

 private:
  virtual void WriteBytes(uint64_t offset, std::span<const std::byte> bytes) = 0;

  uint64_t size_ = 0;
  InterruptTimer timer_;
};

// Refuses all but regular files.
std::unique_ptr<InputFile> OpenInput(const std::filesystem::path& path);
std::unique_ptr<InputFile> OpenInput(const sw_file_stream& stream);

// The file appears under its name, whole, on Commit. Until then nothing there changes. It replaces
// what a symbolic link points to, and takes over that file's owner and permissions.
std::unique_ptr<OutputFile> OpenOutput(const std::filesystem::path& path);
std::unique_ptr<OutputFile> OpenOutput(const sw_file_stream& stream);

}  // namespace sw::io
