// A file that is a whole JSON array after every addition, so that no exit or crash leaves it
// broken.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sw::timeline {

int64_t ProcessId();
// The calling thread's, as the operating system numbers it.
int64_t ThreadId();
std::string_view ProgramName();

class ArrayFile {
 public:
  // "%p" in the pattern is the process's number. Without it, that number goes before the extension
  // if `is_child`, or if another process is writing the file. Fails with SW_IO_ERROR.
  ArrayFile(std::string_view pattern, bool is_child);
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;
  ~ArrayFile() { Close(); }

  // After a failure the file is as it was.
  void Append(std::string_view element);
  // Safe in a forked child, and no concern of the parent's.
  void Close();

 private:
  bool TryOpen();
  bool WriteAtEnd(std::string_view text) const;
  [[noreturn]] void Refuse(int cause);

  std::string path_;
  int descriptor_ = -1;
  int64_t end_ = 0;  // of the last element
};

}  // namespace sw::timeline
