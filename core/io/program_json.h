// One exported program as the JSON of docs/program-format.md, and back.
//
//   %2: float32(?, 8) = matmul(%1, captured)
//     <->  {"op": "matmul", "arguments": {"x1": "%1", "x2": {"array": 0}},
//           "results": [["%2", "float32"]]}
#pragma once

#include "core/base/hash_tables.h"
#include "core/function/exported.h"
#include "core/function/user_kernel.h"
#include "core/io/json.h"

namespace sw::io {

// Numbers distinct objects in the order of their first uses.
template <typename T>
class Table {
 public:
  int64_t Add(T& object) {
    const auto [place, is_new] = numbers_.emplace(&object, std::ssize(objects_));
    if (is_new) objects_.push_back(Ref<T>::Retain(&object));
    return place->second;
  }

  // Fails unless the JSON is the number of one.
  const Ref<T>& At(const Json& number) const {
    if (number.integer() < 0 || number.integer() >= std::ssize(objects_)) {
      Fail(SW_INVALID_ARGUMENT, "there is no entry ", number.integer(), " among ", objects_.size());
    }
    return objects_[number.integer()];
  }

  const std::vector<Ref<T>>& objects() const { return objects_; }

 private:
  std::vector<Ref<T>> objects_;
  HashMap<const T*, int64_t> numbers_;
};

// What all programs of a file refer to.
struct Tables {
  Table<View> arrays;
  Table<UserKernel> kernels;
};

// Adds what the program refers to.
Json WriteProgram(const ExportedFunction& function, Tables& tables);
// Exports the program anew by calling its ops, so it passes every check that a user's calls do.
Ref<ExportedFunction> ReadProgram(const Json& json, const Tables& tables, Device& device);

// A value's dtype, or for a number "size", "float" or "complex".
inline const char* TypeName(DType dtype, bool is_number) {
  if (!is_number) return Name(dtype);
  if (!IsInexact(dtype)) return "size";
  return IsComplex(dtype) ? "complex" : "float";
}

// Fails on an unknown name.
DType ReadDType(const Json& name);

}  // namespace sw::io
