// A child process that sends messages to its parent, which so outlives any crash or hang of a
// driver. The parent must not have loaded a driver, or started a thread.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>

namespace sw::cli {

class Child {
 public:
  using Send = std::function<void(const std::string&)>;

  // The child ended in a way that it should not have.
  struct Died : std::runtime_error {
    using runtime_error::runtime_error;
  };
  struct Hung : std::runtime_error {
    using runtime_error::runtime_error;
  };

  // The child runs `body` and exits. `timeout` limits each wait for it.
  Child(const std::function<void(const Send&)>& body, std::chrono::seconds timeout);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Kills the child if it is still running.
  ~Child();

  // Both throw Died or Hung.
  std::string Receive();
  void AwaitCleanExit();

 private:
  using Clock = std::chrono::steady_clock;

  // Takes in what the child has sent, waiting briefly. False once it has ended and all is read.
  bool Listen(Clock::time_point deadline);

  std::chrono::seconds timeout_;
  int process_ = -1;
  int pipe_ = -1;
  bool has_ended_ = false;
  int exit_status_ = 0;
  std::string received_;
};

}  // namespace sw::cli
