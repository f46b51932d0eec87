#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_replace.h"
#include "core/base/error.h"
#include "core/base/timeline_file.h"

namespace sw::timeline {
namespace {

constexpr std::string_view kClosing = "\n]\n";

std::string WithProcessId(std::string_view path) {
  size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') dot = path.size();
  return absl::StrCat(path.substr(0, dot), ".", ProcessId(), path.substr(dot));
}

}  // namespace

int64_t ProcessId() { return getpid(); }

int64_t ThreadId() { return syscall(SYS_gettid); }

std::string_view ProgramName() { return program_invocation_short_name; }

ArrayFile::ArrayFile(std::string_view pattern, bool is_child)
    : path_(absl::StrReplaceAll(pattern, {{"%p", absl::StrCat(ProcessId())}})) {
  if ((is_child && path_ == pattern) || !TryOpen()) {
    path_ = WithProcessId(path_);
    if (!TryOpen()) Refuse(EBUSY);
  }
  if (ftruncate(descriptor_, 0) != 0 || !WriteAtEnd(absl::StrCat("[", kClosing))) Refuse(errno);
  end_ = 1;
}

// False if another timeline has the file.
bool ArrayFile::TryOpen() {
  // Opening a pipe would block.
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  struct stat status = {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) Refuse(errno);
  if (!S_ISREG(status.st_mode)) Refuse(ESPIPE);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
  Close();
  return false;
}

void ArrayFile::Append(std::string_view element) {
  const std::string text = absl::StrCat(end_ == 1 ? "\n" : ",\n", element, kClosing);
  if (WriteAtEnd(text)) {
    end_ += std::ssize(text) - std::ssize(kClosing);
    return;
  }
  const int cause = errno;
  if (ftruncate(descriptor_, end_ + std::ssize(kClosing)) == 0) WriteAtEnd(kClosing);
  Refuse(cause);
}

bool ArrayFile::WriteAtEnd(std::string_view text) const {
  for (int64_t offset = end_; !text.empty();) {
    const ssize_t written = pwrite(descriptor_, text.data(), text.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    text.remove_prefix(written);
    offset += written;
  }
  return true;
}

void ArrayFile::Close() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

void ArrayFile::Refuse(int cause) {
  Close();
  const std::string reason =
      cause == ESPIPE ? "it is not a regular file" : std::generic_category().message(cause);
  errno = cause;
  Fail(SW_IO_ERROR, "cannot write the timeline '", path_, "': ", reason);
}

}  // namespace sw::timeline
