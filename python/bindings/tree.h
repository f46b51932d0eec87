// The arguments and results of a fused function, which nest in tuples, lists and dicts, as one
// flat variant list.
//
// A container is a marker followed by its items. Markers are uint64 slots below 2^63, where no
// Python int is stored. The core therefore keys each trace on the structure, and replays it in the
// results, without knowing of it.
#ifndef STRIDEWISE_PYTHON_BINDINGS_TREE_H_
#define STRIDEWISE_PYTHON_BINDINGS_TREE_H_

#include "python/bindings/support.h"

namespace sw::python {

// `types` numbers the classes, such as named tuples, that one function has met.
class TreeWriter {
 public:
  TreeWriter(sw_list* list, nb::handle types) : list_(list), types_(types) {}

  // Appends a value. Returns false if it is of no kind that a fused function takes.
  bool TryWrite(nb::handle value);
  // Raises TypeError instead.
  void Write(nb::handle value);
  void WriteKeywords(nb::handle keywords);

 private:
  void WriteItems(uint64_t marker, nb::handle container);
  void WriteType(nb::handle type);
  void WriteNumpyScalar(nb::handle value);

  sw_list* list_;
  nb::handle types_;
  int depth_ = 0;
};

class TreeReader {
 public:
  TreeReader(const sw_list* list, nb::handle types) : list_(list), types_(types) {}

  nb::object Read();
  // Reads all that is left, as the arguments of a call.
  void ReadArguments(nb::list& positional, nb::dict& keywords);

 private:
  // Zero if the next slot holds a value.
  uint64_t PeekMarker() const;
  nb::list ReadItems(uint64_t count);
  nb::dict ReadDict(uint64_t count);

  const sw_list* list_;
  nb::handle types_;
  int64_t next_ = 0;
};

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_TREE_H_
