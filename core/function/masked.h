// Indexing by masks within a trace, where no shape may depend on values.
//
// A constant mask becomes arrays of indices. Any other gives a masked placeholder, which has an
// unknown extent and is no value of the program. It stands for a snapshot of the whole array and
// the mask. Elementwise ops compute on the whole array, and a write through the same mask selects:
//
//   t = index(x, [m])                  %2 = snapshot(x)
//   u = sqrt(t)                  =>    %3 = sqrt(%2)
//   index_put(x, [m], u)               where(m, %3, x) -> x
//
// No elementwise op can fail on a value, so the elements outside the mask do no harm.
#pragma once

#include <optional>
#include <vector>

#include "core/function/function.h"
#include "core/function/provenance.h"

namespace sw {

class Trace;

// Within a trace, the placeholders that have no value number are masked.
inline bool IsMasked(const View& view) { return view.placeholder().value < 0; }
[[noreturn]] void RefuseMasked();

class Masks {
 public:
  explicit Masks(Trace& trace) : trace_(trace) {}

  // Records a call, whose arguments have the right kinds, if it needs any of the above. `arrays`
  // are all those among its arguments and destinations.
  std::optional<Results> TryRecord(const Op& op, const Call& call, std::span<View* const> arrays);

 private:
  // A mask, and where it applies.
  struct Choice {
    Provenance::Reading reading;  // of the mask that the body gave
    Ref<View> mask;               // a snapshot, with an axis of extent 1 for each trailing one
    size_t trailing;              // the axes of the array after those of the mask
    size_t region_depth;

    size_t rank() const { return mask->layout().rank() - trailing; }
  };

  struct Masked {
    Ref<View> whole;
    Choice choice;
    bool has_views = false;  // or is one, so that a write must reach its memory
  };

  std::optional<Results> Index(const Op& op, const Call& call);
  Choice Choose(View& x, View& mask, size_t axis);
  Ref<View> Put(View& x, Choice choice, View& values);
  Ref<View> Map(const Op& op, const Call& call, std::span<View* const> arrays);
  Ref<View> Reduce(const Op& op, const Call& call);

  // Null if the view is not masked.
  Masked* Find(const View& view);
  // What stands for an operand at the whole shape. Fails unless it suits the choice.
  Ref<View> Whole(View& operand, Choice& choice);
  void RequireSame(Choice& a, Choice& b);
  Ref<View> AddPlaceholder(Masked masked);

  Trace& trace_;
  std::vector<Masked> masked_;  // the placeholder with the value -1 first
};

}  // namespace sw
