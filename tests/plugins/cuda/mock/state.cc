#include "tests/plugins/cuda/mock/state.h"

#include <cstdio>
#include <ranges>

Controls controls;

namespace mock {
namespace {

int Misuse(const char* where, const char* rule) {
  ++controls.misuses;
  std::fprintf(stderr, "mock CUDA: %s: %s\n", where, rule);
  return kInvalidValue;
}

}  // namespace

State& TheState() {
  static auto* const state = new State();
  return *state;
}

// Never destroyed, since a thread's exit may still call CUDA.
std::vector<Context*>& ContextStack() {
  thread_local auto* const stack = new std::vector<Context*>();
  return *stack;
}

Context& Current() {
  Require(!ContextStack().empty(), "no context is current");
  return *ContextStack().back();
}

Context& Primary(int device) {
  static auto* const contexts = new std::array<Context, kDevices>();
  Require(device >= kFirstDevice && device < kFirstDevice + kDevices, "there is no such device");
  Context& context = (*contexts)[device - kFirstDevice];
  context.device = device;
  return context;
}

int Call(const char* name, const std::function<void()>& body) {
  const std::scoped_lock lock(TheState().mutex);
  try {
    body();
    return 0;
  } catch (const Failure& failure) {
    return failure.result;
  } catch (const std::exception& error) {
    return Misuse(name, error.what());
  }
}

Stream& StreamOf(Stream* handle) {
  return reinterpret_cast<uintptr_t>(handle) <= 2 ? Current().legacy : Use(handle);
}

WorkId Enqueue(Stream& stream, Work work) {
  Context& context = Current();
  FailIfSet(context.sticky_result);
  work.context = &context;
  work.after.push_back(stream.last);
  if (stream.is_blocking) work.after.push_back(context.legacy.last);
  if (&stream == &context.legacy) {
    for (const Stream* other : context.blocking) work.after.push_back(other->last);
  }
  stream.last = ++TheState().last_work;
  TheState().pending.emplace(stream.last, std::move(work));
  return stream.last;
}

void Finish(std::set<WorkId> wanted) {
  constexpr int kIllegalAddress = 700;
  std::map<WorkId, Work>& pending = TheState().pending;
  controls.is_paused = 0;
  for (const auto& [id, work] : std::views::reverse(pending)) {
    if (wanted.contains(id)) wanted.insert(work.after.begin(), work.after.end());
  }
  for (const WorkId id : wanted) {
    const auto node = pending.extract(id);
    if (!node || !node.mapped().run || node.mapped().context->sticky_result != 0) continue;
    try {
      node.mapped().run();
    } catch (const std::runtime_error& error) {
      Misuse("a kernel", error.what());
      node.mapped().context->sticky_result = kIllegalAddress;
    }
  }
}

void FinishAll(const Context* context) {
  std::set<WorkId> wanted;
  for (const auto& [id, work] : TheState().pending) {
    if (context == nullptr || work.context == context) wanted.insert(id);
  }
  Finish(std::move(wanted));
}

void RequireUnused(Range range) {
  for (const auto& [id, work] : TheState().pending) {
    for (const uint64_t used : work.uses) {
      Require(used < range.begin || used >= range.end, "work that has not ended still uses it");
    }
  }
}

Range FindMemory(uint64_t address) {
  const State& state = TheState();
  const auto after = state.memory.upper_bound(address);
  if (after != state.memory.begin() && address < std::prev(after)->second) {
    return {std::prev(after)->first, std::prev(after)->second};
  }
  Range longest;
  for (const Range& range : state.foreign_memory) {
    if (address >= range.begin && range.end > std::max(address, longest.end)) longest = range;
  }
  return longest;
}

}  // namespace mock
