#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "child.h"

namespace sw::cli {
namespace {

constexpr int kPollMilliseconds = 10;

void WriteMessage(int pipe, const std::string& message) {
  // The zero byte goes too, and ends the message.
  for (size_t done = 0; done <= message.size();) {
    const ssize_t count = write(pipe, message.c_str() + done, message.size() + 1 - done);
    if (count < 0 && errno != EINTR) std::_Exit(EXIT_FAILURE);  // The parent has gone.
    if (count > 0) done += count;
  }
}

// Unwinding would return into the parent's code, so an exception ends the process instead.
[[noreturn]] void RunAndExit(const std::function<void(const Child::Send&)>& body,
                             int pipe) noexcept {
  body([pipe](const std::string& message) { WriteMessage(pipe, message); });
  std::exit(EXIT_SUCCESS);
}

std::string DescribeEnd(int status) {
  if (WIFSIGNALED(status))
    return std::string("the process crashed: ") + strsignal(WTERMSIG(status));
  return "the process exited with code " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

Child::Child(const std::function<void(const Send&)>& body, std::chrono::seconds timeout)
    : timeout_(timeout) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  std::signal(SIGCHLD, SIG_DFL);  // If the caller ignores it, exit statuses would be lost.
  std::fflush(nullptr);           // Or the child would print the same text again.
  process_ = fork();
  const int fork_error = errno;
  if (process_ == 0) {
    close(ends[0]);
    RunAndExit(body, ends[1]);
  }
  close(ends[1]);
  pipe_ = ends[0];
  if (process_ < 0) {
    close(pipe_);
    throw std::system_error(fork_error, std::generic_category(), "fork");
  }
}

Child::~Child() {
  close(pipe_);
  if (has_ended_) return;
  kill(process_, SIGKILL);
  // No wait: a process that is stuck in a kernel driver may never end.
}

std::string Child::Receive() {
  const Clock::time_point deadline = Clock::now() + timeout_;
  while (received_.find('\0') == std::string::npos) {
    if (!Listen(deadline)) throw Died(DescribeEnd(exit_status_));
  }
  std::string message = received_.substr(0, received_.find('\0'));
  received_.erase(0, message.size() + 1);
  return message;
}

void Child::AwaitCleanExit() {
  const Clock::time_point deadline = Clock::now() + timeout_;
  while (Listen(deadline)) {
  }
  if (exit_status_ != 0) throw Died(DescribeEnd(exit_status_));
}

// The end of the pipe says nothing about the child: a driver may close it, or pass it on.
bool Child::Listen(Clock::time_point deadline) {
  if (!has_ended_) has_ended_ = waitpid(process_, &exit_status_, WNOHANG) == process_;
  pollfd watched = {pipe_, POLLIN, 0};
  if (poll(&watched, 1, has_ended_ ? 0 : kPollMilliseconds) > 0) {
    std::array<char, 4096> bytes{};
    const ssize_t count = read(pipe_, bytes.data(), bytes.size());
    if (count > 0) {
      received_.append(bytes.data(), count);
      return true;
    }
    poll(nullptr, 0, 1);
  }
  if (!has_ended_ && Clock::now() > deadline) {
    throw Hung("no answer within " + std::to_string(timeout_.count()) + " s (see --timeout)");
  }
  return !has_ended_;
}

}  // namespace sw::cli
