// The sizes of a program that is being exported. Each is an Array of rank 0 that may stand for an
// integer, and whose operators give sizes again.
#ifndef STRIDEWISE_PYTHON_BINDINGS_SIZES_H_
#define STRIDEWISE_PYTHON_BINDINGS_SIZES_H_

#include "python/bindings/array.h"

namespace sw::python {

inline bool IsSize(nb::handle value) {
  const Array* array = MatchArray(value);
  return array != nullptr && array->is_size();
}

// Whether it is a size, or a list, tuple or slice that holds one.
bool HasSize(nb::handle value);

// Integers, and sizes for the extents that are not known yet.
nb::tuple ShapeOf(const Array& array);
// Appends a list of the integers and sizes in a sequence, or of a single one.
void AppendSizes(sw_list* list, nb::handle values);

// Whether both are sizes that seem always to be equal. The program will then check that.
bool AssumeEqual(nb::handle a, nb::handle b);
// A formula, if one is known.
nb::object SizeText(const Array& size);

// Applies the basic items of an index in turn, each as an op. Unlike the view functions, those take
// sizes, and need not know the array's extents.
class SizedViewBuilder {
 public:
  explicit SizedViewBuilder(const Array& array);

  // The next `count` axes stay whole.
  void Keep(int64_t count) { rank_ += static_cast<int32_t>(count); }
  // The number of the result's axes so far.
  int32_t rank() const { return rank_; }
  void Apply(nb::handle item);
  nb::object Finish() { return view_; }

 private:
  void ApplySlice(nb::handle item);
  void Call(const char* op, const nb::tuple& integers);

  nb::object view_;
  int32_t rank_ = 0;
};

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_SIZES_H_
