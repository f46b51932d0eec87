// Gathers the arrays and floats of a call, and the key under which its plan or trace is cached.
#pragma once

#include <string_view>

#include "core/plan/plan.h"

namespace sw {

class Queue;

// Built on the stack for all but very large calls.
class Key {
 public:
  void Add(int64_t word) { words_.push_back(word); }
  void Add(Complex number);
  void Add(DimSpan dims);
  void Add(std::string_view text);
  void AddPointer(const void* pointer) { Add(reinterpret_cast<intptr_t>(pointer)); }

  // What a trace may depend on.
  void AddType(const View& view);
  // What a plan may depend on besides.
  void AddLayout(const View& view);
  void Add(std::span<const Alias> aliases);

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(int64_t)};
  }

 private:
  absl::InlinedVector<int64_t, 64> words_;
};

// The one device of a call.
class DeviceChoice {
 public:
  explicit DeviceChoice(const Queue* queue = nullptr);

  // Fails if another has been chosen.
  void Require(Device& device);
  Device* chosen() const { return device_; }
  // The default device if nothing has chosen one.
  Device& Resolve() const;

 private:
  Device* device_ = nullptr;
};

using Aliases = absl::InlinedVector<Alias, 2>;
// Takes time in proportion to n log n, however many pairs overlap.
Aliases FindAliases(std::span<View* const> views);

// Adds the views as the graph's first storages.
std::vector<Tensor> AddExternals(Graph& graph, std::span<View* const> views,
                                 std::span<const Alias> aliases);

// Fails on a placeholder, which can only be one that has outlived its trace or left its thread.
void CheckConcrete(const View& view);

}  // namespace sw
