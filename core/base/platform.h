// All that the core needs from the operating system beyond the standard library.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace sw {

extern const char* const kLibrarySuffix;
extern const char kPathListSeparator;

// The folder that holds the core library.
std::filesystem::path LibraryFolder();

// Where the user's programs keep caches; empty if there is no such place.
std::filesystem::path UserCacheFolder();

// Loads a library for good and returns one of its symbols. Fails with the path and the reason.
void* LoadSymbol(const std::filesystem::path& library, const char* symbol);

// Zeros that take memory only where they are touched, however many they are.
std::shared_ptr<void> SparseZeros(uint64_t bytes);

// How many more bytes the process may map before it reaches one of its limits, such as `ulimit -v`.
int64_t AddressSpaceLeft();

// Makes the C library give the free parts of its heap back to the system, if it can.
void ReleaseFreeHeap();

// Starts a detached thread that leaves signals to the program's own. The name is for debuggers and
// process lists, which take up to 15 characters.
void StartThread(const char* name, std::function<void()> body);

// Whether this is the thread that the process began with.
bool IsMainThread();

// For an exit handler. If the later handlers take longer than this, flushes the C streams and ends
// the process with the status that it is exiting with.
void LimitRestOfExit(std::chrono::seconds limit) noexcept;

// Differs in the child of a fork from its value in the parent.
uint32_t ForkGeneration();

// Keeps a lock from being copied into a child while a thread that does not exist there holds it.
// The handlers of different callers run in no set order, and stay for good.
struct ForkHandlers {
  std::function<void()> before;
  std::function<void()> in_parent;
  std::function<void()> in_child;
};
void OnFork(ForkHandlers handlers);

// A mutex that lasts for good and is free in a forked child. Nothing else may be locked under it.
std::mutex& NewForkSafeMutex();

}  // namespace sw
