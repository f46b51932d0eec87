// A generic kernel is written for a whole class of dispatches, and cached by that class. A plan
// for new sizes then finds its kernels without emitting or hashing any IR.
//
// The caller moves every number and storage of the dispatch into KernelArguments, and describes
// the kernel in terms of the symbols that it gets back:
//
//   KernelArguments arguments(storages);
//   const Fill fill{.target = arguments.Bind(x.storage), .count = arguments.Add(x.layout.count())};
//   Dispatch dispatch = GenericDispatch(device, fill, EmitFill, arguments);
//
// The emitter is a plain function that sees only the description, which is also the cache's key.
// So it cannot depend on anything that the key lacks.
#pragma once

#include <string_view>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "core/compiler/codegen/dispatch_writer.h"

namespace sw {

// Stands for a number of the dispatch. Those below the first symbol stand for themselves, so a
// description can say that a stride is 0 or 3, or that there is one chunk. A symbol tells nothing
// of its value.
using Symbol = int64_t;
inline constexpr Symbol kFirstSymbol = 5;

class KernelArguments {
 public:
  explicit KernelArguments(std::span<const Storage> storages) : graph_storages_(storages) {}

  // Each call gives the next symbol. The number is real.
  Symbol Add(const Scalar& number) {
    numbers_.push_back(number);
    return std::ssize(numbers_) + kFirstSymbol - 1;
  }
  // Returns the storage's number in the description. A storage that the kernel writes must be
  // bound only once.
  int Bind(int storage) {
    storages_.push_back(storage);
    return static_cast<int>(storages_.size()) - 1;
  }

  const Scalar& number(Symbol symbol) const { return numbers_[symbol - kFirstSymbol]; }
  std::span<const int> storages() const { return storages_; }
  std::span<const Storage> graph_storages() const { return graph_storages_; }

 private:
  std::span<const Storage> graph_storages_;
  absl::InlinedVector<Scalar, 32> numbers_;
  absl::InlinedVector<int, 8> storages_;
};

// A DispatchWriter whose sizes are symbols.
class GenericWriter : private DispatchWriter {
 public:
  using DispatchWriter::Array;
  using DispatchWriter::Binding;
  using DispatchWriter::builder;
  using DispatchWriter::DispatchWriter;
  using DispatchWriter::GroupNumber;
  using DispatchWriter::Index;
  using DispatchWriter::Load;
  using DispatchWriter::LoadPieces;
  using DispatchWriter::Param;
  using DispatchWriter::ScalarParam;
  using DispatchWriter::Store;
  using DispatchWriter::StoreRun;

  ir::Value Size(Symbol symbol) { return Number(symbol, index_type()); }
  // The symbol's value, converted to a 32- or 64-bit type.
  ir::Value Number(Symbol symbol, DType type);
  Dispatch Finish() && { return std::move(*this).DispatchWriter::Finish(0, 0); }

 private:
  std::map<std::pair<Symbol, DType>, ir::Value> numbers_;
};

// A description as bytes.
class ClassKey {
 public:
  // The fields must have no padding, and so no bytes but their values'.
  template <typename... Fields>
  void Add(const Fields&... fields) {
    static_assert((std::has_unique_object_representations_v<Fields> && ...));
    char* end = Extend((sizeof fields + ...));
    ((end = std::copy_n(reinterpret_cast<const char*>(&fields), sizeof fields, end)), ...);
  }
  template <typename Items>
  void AddAll(const Items& items) {
    Add(static_cast<uint32_t>(items.size()));
    for (const auto& item : items) Add(item);
  }

  std::string_view bytes() const { return {buffer_.data(), size_}; }

 private:
  static constexpr size_t kUsualBytes = 1024;

  char* Extend(size_t count) {
    size_ += count;
    if (size_ > buffer_.size()) buffer_.resize(2 * size_);
    return buffer_.data() + size_ - count;
  }

  std::string buffer_ = std::string(kUsualBytes, '\0');
  size_t size_ = 0;
};

// A description that is not plain data needs an overload of its own.
template <typename Description>
void Describe(ClassKey& key, const Description& description) {
  key.Add(description);
}

namespace internal {
Dispatch GenericDispatch(const DeviceTraits& device, ClassKey& key,
                         const KernelArguments& arguments,
                         absl::FunctionRef<Dispatch(std::span<const Storage>)> emit);
}  // namespace internal

// Calls `emit` if the device has not met the description yet. It gets stand-ins for the bound
// storages, and returns GenericWriter::Finish. The caller sets the result's group count and cost.
template <typename Description>
Dispatch GenericDispatch(const DeviceTraits& device, const Description& description,
                         Dispatch (*emit)(const Description&, std::span<const Storage>),
                         const KernelArguments& arguments) {
  ClassKey key;
  // Other keys of the device's cache begin with a workgroup size, which is never 0.
  key.Add(uint32_t{0}, emit);
  Describe(key, description);
  return internal::GenericDispatch(device, key, arguments, [&](std::span<const Storage> storages) {
    return emit(description, storages);
  });
}

}  // namespace sw
