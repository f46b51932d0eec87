// Gives the program its signal handlers back. Runtimes built on LLVM, such as Intel's and PoCL,
// replace those of 15 signals as they start, Ctrl-C's among them.
#pragma once

#include <array>
#include <csignal>

namespace sw::opencl {

class SignalGuard {
 public:
  SignalGuard() {
    for (int signal = 1; signal < kSignals; ++signal) sigaction(signal, nullptr, &actions_[signal]);
    sigaltstack(nullptr, &stack_);
  }
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

  ~SignalGuard() {
    for (int signal = 1; signal < kSignals; ++signal) {
      struct sigaction now = {};
      sigaction(signal, nullptr, &now);
      if (now.sa_handler != actions_[signal].sa_handler) {
        sigaction(signal, &actions_[signal], nullptr);
      }
    }
    sigaltstack(&stack_, nullptr);
  }

 private:
  static constexpr int kSignals = 32;  // A runtime may have a use for the real-time ones.

  std::array<struct sigaction, kSignals> actions_{};
  stack_t stack_{};
};

}  // namespace sw::opencl
