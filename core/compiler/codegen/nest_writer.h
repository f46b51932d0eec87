// Writes the IR for the body of a generic nest.
#pragma once

#include <map>
#include <span>

#include "core/compiler/codegen/generic_nest.h"

namespace sw {

class NestWriter : public GenericWriter {
 public:
  // One iteration of the nest: its index along each axis, and the condition that it is in bounds.
  // `exists` is empty if it always is.
  struct Point {
    absl::InlinedVector<ir::Value, 6> indices;
    ir::Value exists;
    // With packed rows, the same point as an offset from the start of the tile's first row.
    // Accesses for which RunsThroughRows holds use this form, which needs no division.
    const Point* unwrapped = nullptr;
  };

  NestWriter(const GenericNest& generic, std::span<const Storage> storages);

  const GenericNest& generic() const { return generic_; }
  // Divides an index by one of the schedule's counts, or by its chunks.
  ir::Value Divide(ir::Value number, Symbol divisor);
  // Sets a point's indices along some axes from their row-major number. The schedule's counts must
  // be the extents of all those axes but the first.
  void Unravel(ir::Value number, const Dims& axes, Point& point);

  // Emits a loop over the indexes from `first` that are below `end`. See ir/hints.h.
  void For(ir::Value first, ir::Value end, ir::Value stride,
           const std::function<void(ir::Value index)>& body, uint64_t hint = 0);

  // By point, then by term.
  using Values = std::vector<std::vector<ir::Value>>;

  Values NoValues(size_t points) const {
    return {points, std::vector<ir::Value>(nest_.terms.size())};
  }
  // Emits the wanted terms that have no value yet. The points must differ only along `axis`, and
  // the first must be in bounds whenever another is, since they share its invariant terms. Several
  // points must be whole runs, if a term loads those.
  void Evaluate(std::span<const Point> points, size_t axis, Values& values,
                const std::function<bool(int term)>& is_wanted = {});
  // Emits every term, at points that differ only along the lane axis.
  Values Evaluate(std::span<const Point> points);
  ir::Value LoadAt(const Term& term, const Point& point, ir::Value further = {},
                   ir::Value guard = {});
  // For a term that loads runs, given its guard if it has one.
  std::vector<ir::Value> LoadRunAt(const Term& term, const Point& point, ir::Value guard);
  // The element index of an access at a point, plus the optional offset `further`.
  ir::Value Address(const Access& access, const Point& point, ir::Value further = {});
  bool VariesAlong(int term, uint64_t axes) const { return (varying_axes_[term] & axes) != 0; }

  // Loads all the elements of the schedule's hoisted loads. Until they are
  // forgotten, Evaluate must get these same points, moved only along the reduced axes.
  void HoistLoads(std::span<const Point> points);
  void ForgetHoistedLoads() { hoisted_.clear(); }

  // The value has the type HeldAs(access.dtype).
  void StoreAt(const Access& access, const Point& point, ir::Value value);
  void StoreTerm(const sw::Store& store, const Point& point, const std::vector<ir::Value>& terms);
  // Makes all stores, at points as Evaluate takes them.
  void StoreAll(std::span<const Point> points, const Values& values);

 private:
  class InnerReducer;  // in emit_inner_loops.cc

  // One point's elements of a hoisted load: as values if its loop is unrolled, or in an array.
  struct Hoisted {
    std::vector<ir::Value> values;
    int array = -1;
  };

  // Emits the inner loops of the wanted inner reductions.
  void ReduceInner(std::span<const Point> points, size_t axis, Values& values,
                   const std::function<bool(int term)>& is_wanted);
  void SetInnerIndex(size_t loop, ir::Value index);
  // Whether a term has a value here, as opposed to only within an inner loop that is not open.
  bool IsInScope(int term) const { return !VariesAlong(term, kInnerAxes & ~open_loops_); }
  ir::Value ReadHoisted(const Term& load, const Hoisted& hoisted);

  ir::Value LoadOrOne(const Term& term, const Point& point);
  ir::Value TestBound(const Term& term, const Point& point, ir::Value outer);
  ir::Value Compute(const Term& term, const Point& point, const std::vector<ir::Value>& earlier);
  ir::Value ScalarValue(const Term& term);

  const GenericNest& generic_;
  const LoopNest& nest_;
  const Schedule& schedule_;
  const std::vector<uint64_t> varying_axes_;
  std::map<const Term*, ir::Value> scalars_;
  std::vector<ir::Value> inner_indices_;
  uint64_t open_loops_ = 0;                      // the inner axes whose indices are set
  std::map<int, std::vector<Hoisted>> hoisted_;  // by term, then by point
};

}  // namespace sw
