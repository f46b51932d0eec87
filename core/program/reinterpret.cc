#include "core/program/reinterpret.h"

#include "core/compiler/graph/control.h"

namespace sw::program {
namespace {

// The shape and strides of the same bytes, in elements of another size.
Layout Resized(const Layout& layout, int64_t old_size, int64_t size) {
  if (layout.rank() == 0) {
    Fail(SW_INVALID_ARGUMENT, "an array of rank 0 needs a dtype of the same size");
  }
  const bool is_empty = layout.count() == 0;
  if (!is_empty && layout.shape.back() > 1 && layout.strides.back() != 1) {
    Fail(SW_INVALID_ARGUMENT, "for a dtype of another size, the last axis must be contiguous");
  }
  const auto rescaled = [&](int64_t elements) {
    int64_t bytes = 0;
    if (__builtin_mul_overflow(elements, old_size, &bytes) || bytes % size != 0) {
      Fail(SW_INVALID_ARGUMENT, "the rows' length and strides must be multiples of ", size,
           " bytes");
    }
    return bytes / size;
  };
  Layout resized{layout.shape, Dims(layout.rank())};
  resized.shape.back() = rescaled(layout.shape.back());
  resized.strides.back() = 1;
  for (size_t axis = 0; axis + 1 < layout.rank(); ++axis) {
    // A stride that no two elements are apart by may be anything.
    if (!is_empty && layout.shape[axis] > 1) resized.strides[axis] = rescaled(layout.strides[axis]);
  }
  return resized;
}

}  // namespace

Tensor ReinterpretedView(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  Tensor view = x;
  view.dtype = call.get<DType>(1);
  const int64_t old_size = ItemSize(x.dtype);
  const int64_t size = ItemSize(view.dtype);
  if (size == old_size) return view;
  view.layout = Resized(x.layout, old_size, size);
  if (view.layout.count() == 0) return view;

  // Memory that the graph does not allocate is only known to be aligned for its own dtype.
  const Storage& storage = graph.storages()[x.storage];
  const int64_t first_byte = x.layout.offset * old_size;
  if (size < old_size ||
      (!storage.is_external && !storage.is_reference && first_byte % size == 0)) {
    view.layout.offset = first_byte / size;
    return view;
  }
  Tensor reference = graph.Reference(view, /*is_aligned=*/false);
  graph.Add(Control{.kind = Control::Kind::kBind, .bindings = {{reference, x}}});
  return reference;
}

}  // namespace sw::program
