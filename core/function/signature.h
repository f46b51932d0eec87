// Gathers the arrays and floats of a call, and the key under which its plan or trace is cached.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/plan/plan.h"

namespace sw {

class Queue;

// Built on the stack for all but very large calls.
class Key {
 public:
  // Unlike the implicit one, it never zeroes the words.
  Key() {}  // NOLINT(modernize-use-equals-default,cppcoreguidelines-pro-type-member-init)

  void Add(int64_t word) { *Extend(1) = word; }
  void Add(Complex number);
  void Add(DimSpan dims);
  void Add(std::string_view text);
  void AddPointer(const void* pointer) { Add(reinterpret_cast<intptr_t>(pointer)); }

  // What a trace may depend on.
  void AddType(const View& view) {
    const Dims& shape = view.layout().shape;
    AddWords(static_cast<int64_t>(view.dtype()) | (std::ssize(shape) << 32), shape);
  }
  // What a plan may depend on besides.
  void AddLayout(const View& view) {
    const int alignment = (view.is_aligned() ? 2 : 0) | (view.is_vector_aligned() ? 4 : 0);
    AddWords((view.read_only() ? 1 : 0) | alignment, view.layout().strides);
  }
  void Add(std::span<const Alias> aliases);

  std::string_view bytes() const {
    const int64_t* words = size_ <= few_.size() ? few_.data() : many_.data();
    return {reinterpret_cast<const char*>(words), size_ * sizeof(int64_t)};
  }

 private:
  // Returns the place of the new words.
  int64_t* Extend(size_t count) {
    const size_t first = std::exchange(size_, size_ + count);
    return size_ <= few_.size() ? few_.data() + first : Spill(first);
  }
  int64_t* Spill(size_t first);
  void AddWords(int64_t head, DimSpan rest) {
    int64_t* word = Extend(1 + rest.size());
    *word = head;
    for (const int64_t each : rest) *++word = each;
  }

  size_t size_ = 0;
  std::vector<int64_t> many_;  // instead of `few_`, once that is too small
  std::array<int64_t, 64> few_;
};

// The one device of a call.
class DeviceChoice {
 public:
  explicit DeviceChoice(const Queue* queue = nullptr);

  // Fails if another has been chosen.
  void Require(Device& device) {
    if (device_ != &device) Choose(device);
  }
  Device* chosen() const { return device_; }
  // The default device if nothing has chosen one.
  Device& Resolve() const;

 private:
  void Choose(Device& device);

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
