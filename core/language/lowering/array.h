// Lowers the views of arrays within a user kernel, and the accesses to their elements.
//
// An index gets a bounds check unless interval analysis proves it in range. After a failed check
// the view is invalid: loads through it give 0, and stores do nothing.
#pragma once

#include <span>
#include <variant>

#include "core/language/lowering/number.h"

namespace sw::language {

inline constexpr int64_t kMostLocalBytes = int64_t{1} << 20;  // devices have lower limits
inline constexpr int64_t kMostPrivateBytes = 4096;

struct Array {
  enum class Space : uint8_t { kArgument, kLocal, kPrivate };

  struct Axis {
    Number extent;
    ir::Value stride;
    bool is_consecutive;
    int number;  // in the whole array
  };

  std::string name;
  DType dtype;
  Space space;
  int id;            // the argument's position, or the IR's local array
  int storage = -1;  // of an argument that has elements
  bool is_aligned = true;
  // For a Shadow.
  int written_flags = -1;  // a local array of the IR, unless the array was filled
  int64_t first_cell = 0;

  std::vector<Axis> axes;
  ir::Value offset;
  ir::Value is_valid;   // missing if it always is
  bool varies = false;  // whether work-items see different views
};

struct Slice {
  std::optional<Number> start;
  std::optional<Number> stop;
  std::optional<Number> step;
};
using Index = std::variant<Number, Slice>;

Array ArgumentArray(Context& context, std::string name, int position, const Tensor& tensor,
                    bool is_aligned);
// Declares a local or private array. Without a `fill` it holds zeros, but validation reports a read
// of an element that has not been written.
Array DeclareArray(Context& context, Array::Space space, const Dims& shape, DType dtype,
                   const std::optional<Number>& fill);

Array Subscript(Context& context, const Array& array, std::span<const Index> indices);

// These take a view of rank 0.
Number Load(Context& context, const Array& element);
void Store(Context& context, const Array& element, const Number& number);
// Returns the element's old value. Only kCompareExchange takes `expected`.
Number UpdateAtomically(Context& context, ir::Atomic::Kind kind, const Array& element,
                        const Number& number, const std::optional<Number>& expected);

}  // namespace sw::language
