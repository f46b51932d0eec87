#include "core/function/masked.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/indexes.h"
#include "core/device/device.h"
#include "core/function/parsed_call.h"
#include "core/function/trace.h"
#include "core/function/transfers.h"
#include "core/ops/reductions.h"

namespace sw {
namespace {

using program::Primitive;
using Masking = Op::Masking;

// Records an op that has one result, or none, and no masked argument.
Ref<View> Apply(Trace& trace, const Op& op, const std::vector<Slot>& arguments,
                const Ref<View>& destination = {}) {
  const Slot out = destination;
  ParsedCall parsed(op, {nullptr, arguments, {&out, destination ? 1U : 0U}}, trace.device(),
                    /*keeps_floats=*/true);
  const std::vector<Ref<View>> results =
      trace.Record(op, std::move(parsed.attributes), parsed.arrays);
  return results.empty() ? Ref<View>() : results.front();
}

Ref<View> Apply(Trace& trace, std::string_view name, const std::vector<Slot>& arguments,
                const Ref<View>& destination = {}) {
  return Apply(trace, FindOp(name), arguments, destination);
}

Ref<View> Shared(View& view) { return Ref<View>::Retain(&view); }

Slot ListOf(std::vector<Slot> items) {
  Ref<List> list = MakeRef<List>();
  for (Slot& item : items) list->Append(std::move(item));
  return list;
}

Slot AxesFrom(size_t first, size_t count) {
  std::vector<Slot> axes;
  for (size_t axis = first; axis < first + count; ++axis)
    axes.emplace_back(static_cast<int64_t>(axis));
  return ListOf(std::move(axes));
}

program::ValueId BaseOf(Trace& trace, View& view) {
  const program::ValueId value = trace.ValueOf(view);
  return trace.draft().program.values[value].base;
}

// The program will check that two of its values share no memory.
void ExpectDisjoint(Trace& trace, program::ValueId a, program::ValueId b) {
  const auto placeholder = [&](program::ValueId value) {
    const DType dtype = trace.draft().program.values[value].dtype;
    return MakeRef<View>(Placeholder{trace.id(), value}, trace.device().Resolve(), dtype, Layout(),
                         true);
  };
  Apply(trace, OpOf(Primitive::kExpectDisjoint), {placeholder(a), placeholder(b)});
}

bool IsMask(const Slot& index) {
  const View* view = ObjectIn<View>(index);
  return view != nullptr && view->dtype() == DType::kBool;
}

// Fails unless the mask has the extents of x from `axis` on. The program checks unknown ones.
void ExpectFit(Trace& trace, View& x, View& mask, size_t axis) {
  const Dims& shape = x.layout().shape;
  const Dims& extents = mask.layout().shape;
  if (axis + extents.size() > shape.size()) {
    Fail(SW_OUT_OF_RANGE, "too many indices for an array of shape ", program::ShapeText(shape));
  }
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] == SW_UNKNOWN_EXTENT || shape[axis + i] == SW_UNKNOWN_EXTENT) {
      const auto extent = [&](View& view, size_t along) {
        return Apply(trace, OpOf(Primitive::kExtent), {Shared(view), static_cast<int64_t>(along)});
      };
      Apply(trace, OpOf(Primitive::kExpectEqual), {extent(x, axis + i), extent(mask, i)});
    } else if (extents[i] != 0 && extents[i] != shape[axis + i]) {
      Fail(SW_OUT_OF_RANGE, "a mask of shape ", program::ShapeText(extents), " does not fit axis ",
           axis + i, " of shape ", program::ShapeText(shape));
    }
  }
}

template <typename Index>
Ref<View> UploadIndices(Device& device, DType dtype, const std::vector<int64_t>& indices) {
  const std::vector<Index> converted(indices.begin(), indices.end());
  return ViewFromHost(device, dtype, Dims{std::ssize(converted)}, converted.data(),
                      converted.size() * sizeof(Index));
}

// The indices of a mask's true elements along each axis; none unless it is constant.
std::vector<Slot> ConstantIndices(Trace& trace, View& mask) {
  const Dims& shape = mask.layout().shape;
  if (shape.empty() || HasUnknownExtent(shape)) return {};
  Device& device = trace.device().Resolve();
  std::vector<uint8_t> flags;
  if (mask.layout().count() > 0) {
    const Ref<View> values = trace.provenance().Evaluate(trace.ValueOf(mask), device);
    if (!values) return {};
    flags.resize(mask.layout().count());
    ReadView(*values, flags.data(), flags.size());
  }
  std::vector<std::vector<int64_t>> along(shape.size());
  for (int64_t position = 0; position < std::ssize(flags); ++position) {
    if (flags[position] == 0) continue;
    int64_t rest = position;
    for (size_t axis = shape.size(); axis-- > 0;)
      along[axis].push_back(TakeDigit(rest, shape[axis]));
  }
  const DType dtype = IndexTypeFor(std::ranges::max(shape));
  const auto upload = dtype == DType::kInt32 ? UploadIndices<int32_t> : UploadIndices<int64_t>;
  std::vector<Slot> indices;
  indices.reserve(along.size());
  for (const std::vector<int64_t>& each : along) indices.emplace_back(upload(device, dtype, each));
  return indices;
}

// Whether an operand is the same for all chosen elements, if so many axes follow theirs.
bool IsSameForAll(const View& operand, size_t trailing) {
  const Dims& shape = operand.layout().shape;
  return shape.size() <= trailing || shape[shape.size() - trailing - 1] == 1;
}

// The mean of the chosen elements, accumulated as that of a plain array is.
Ref<View> MeanWhere(Trace& trace, const Ref<View>& mask, const Ref<View>& whole, const Slot& axes,
                    bool keeps_dims) {
  const DType dtype =
      IsInexact(whole->dtype()) ? whole->dtype() : whole->device().traits().DefaultFloat();
  const DType wide = IsHalf(dtype) ? DType::kFloat32 : dtype;
  const auto sum = [&](const Ref<View>& terms, const Slot& as) {
    return Apply(trace, "sum", {Apply(trace, "where", {mask, terms, false}), axes, as, keeps_dims});
  };
  const Ref<View> count = sum(Apply(trace, "ones_like", {whole, DType::kBool}), {});
  const Ref<View> quotient =
      Apply(trace, "divide", {sum(whole, wide), Apply(trace, "astype", {count, PartOf(wide)})});
  return Apply(trace, "astype", {quotient, dtype});
}

}  // namespace

void RefuseMasked() {
  Fail(SW_INVALID_STATE, "the length of x[mask] depends on the values of the mask, so a fused ",
       "function can only compute with it elementwise, write it back through the same mask, or ",
       "take its sum, mean, any, all or count_nonzero. Use where, or index outside the function");
}

std::optional<Results> Masks::TryRecord(const Op& op, const Call& call,
                                        std::span<View* const> arrays) {
  if (op.masking == Masking::kIndexes) return Index(op, call);
  if (std::ranges::none_of(arrays, [](const View* view) { return IsMasked(*view); })) return {};
  const bool maps = op.kind == Op::Kind::kElementwise || op.kind == Op::Kind::kAssignment ||
                    op.kind == Op::Kind::kConversion || op.kind == Op::Kind::kLikeFirst;
  return Results{maps ? Map(op, call, arrays) : Reduce(op, call)};
}

std::optional<Results> Masks::Index(const Op& op, const Call& call) {
  View& x = *ObjectIn<View>(call.arguments[0]);
  const auto& indices = ObjectIn<List>(call.arguments[1])->slots();
  if (std::ranges::none_of(indices, IsMask)) return {};
  trace_.ValueOf(x);  // It refuses a masked array, and may settle the device.
  const bool writes = op.kind == Op::Kind::kInPlace;
  View* values = writes ? ObjectIn<View>(call.arguments[2]) : nullptr;
  const auto is_array = [](const Slot& index) { return KindOf(index) != SW_KIND_NULL; };
  const bool has_one_mask = std::ranges::count_if(indices, is_array) == 1;

  std::vector<Slot> integers;
  size_t axis = 0;
  for (const Slot& index : indices) {
    if (!IsMask(index)) {
      integers.push_back(index);
      ++axis;
      continue;
    }
    View& mask = *ObjectIn<View>(index);
    trace_.ValueOf(mask);
    const size_t end = axis + mask.layout().rank();
    const size_t trailing = x.layout().rank() - std::min(end, x.layout().rank());
    // The op needs no count to write the same to all.
    if (writes && has_one_mask && (values == nullptr || IsSameForAll(*values, trailing))) return {};
    ExpectFit(trace_, x, mask, axis);
    const bool takes_masked = values != nullptr && IsMasked(*values);
    const std::vector<Slot> constant =
        takes_masked ? std::vector<Slot>() : ConstantIndices(trace_, mask);
    if (constant.empty()) {
      if (!has_one_mask || call.destination(0) != nullptr || writes != takes_masked) return {};
      Choice choice = Choose(x, mask, axis);
      return Results{writes ? Put(x, std::move(choice), *values)
                            : AddPlaceholder({trace_.RecordSnapshot(x), std::move(choice)})};
    }
    integers.insert(integers.end(), constant.begin(), constant.end());
    axis = end;
  }
  std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
  arguments[1] = ListOf(std::move(integers));
  const Ref<View> destination = Ref<View>::Retain(call.destination(0));
  const Ref<View> result = Apply(trace_, op, arguments, destination);
  return Results{destination ? destination : result};
}

Masks::Choice Masks::Choose(View& x, View& mask, size_t axis) {
  const size_t rank = mask.layout().rank();
  const size_t trailing = x.layout().rank() - axis - rank;
  Ref<View> snapshot = trace_.RecordSnapshot(mask);
  if (trailing > 0) snapshot = Apply(trace_, "expand_dims", {snapshot, AxesFrom(rank, trailing)});
  return {trace_.provenance().ReadNow(trace_.ValueOf(mask)), std::move(snapshot), trailing,
          trace_.draft().open.size()};
}

Ref<View> Masks::Put(View& x, Choice choice, View& values) {
  Ref<View> whole = Whole(values, choice);
  if (whole->dtype() != x.dtype()) whole = Apply(trace_, "astype", {whole, x.dtype()});
  return Apply(trace_, "where", {choice.mask, whole, Shared(x)}, Shared(x));
}

Ref<View> Masks::Map(const Op& op, const Call& call, std::span<View* const> arrays) {
  View* destination = call.destination(0);
  if (call.destinations.size() > 1 || (destination != nullptr && !IsMasked(*destination))) {
    RefuseMasked();
  }
  View& first = **std::ranges::find_if(arrays, [](const View* view) { return IsMasked(*view); });
  Choice choice = Find(first)->choice;
  std::vector<Slot> arguments;
  for (const Slot& slot : call.arguments) {
    View* view = ObjectIn<View>(slot);
    arguments.push_back(view != nullptr ? Whole(*view, choice) : slot);
  }
  if (destination == nullptr) {
    // The first argument alone gives the shape of a `*_like`.
    if (op.kind == Op::Kind::kLikeFirst && &first != arrays.front()) RefuseMasked();
    const Ref<View> result = Apply(trace_, op, arguments);
    const bool is_view = BaseOf(trace_, *result) == BaseOf(trace_, *Find(first)->whole);
    if (is_view) Find(first)->has_views = true;
    return AddPlaceholder({result, std::move(choice), is_view});
  }

  const Ref<View> target = Whole(*destination, choice);
  const bool is_update =
      op.kind == Op::Kind::kElementwise && std::ranges::count(arrays, destination) > 1;
  if (is_update && !Find(*destination)->has_views) {
    // Fusion stores an array that is overwritten, so the placeholder moves on to a new one. The
    // write to a copy is dead code, which checks what the write would.
    const Ref<View> written = Apply(trace_, op, arguments, trace_.RecordSnapshot(*target));
    const Ref<View> result = Apply(trace_, op, arguments);
    const bool is_alike = result->dtype() == target->dtype() && !result->read_only() &&
                          BaseOf(trace_, *result) == trace_.ValueOf(*result);
    Find(*destination)->whole = is_alike ? result : written;
  } else {
    Apply(trace_, op, arguments, target);
  }
  return Shared(*destination);
}

Ref<View> Masks::Reduce(const Op& op, const Call& call) {
  if (op.masking == Masking::kRefuses || call.destination(0) != nullptr) RefuseMasked();
  std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
  arguments.resize(op.parameters.size());
  View& x = *ObjectIn<View>(arguments.front());
  Choice choice = Find(x)->choice;
  const Ref<View> whole = Whole(x, choice);
  const bool keeps_dims =
      KindOf(arguments.back()) == SW_KIND_BOOL && std::get<bool>(arguments.back());

  // The masked axis stands for all those of the mask.
  const size_t masked_axis = x.layout().rank() - choice.trailing - 1;
  const uint32_t given = AxesOrAll(IntegersIn(arguments[1]), x.layout().rank());
  std::vector<Slot> axes;
  size_t trailing = 0;
  for (size_t axis = 0; axis < whole->layout().rank(); ++axis) {
    const bool is_trailing = axis >= masked_axis + choice.rank();
    const size_t own = is_trailing ? axis + 1 - choice.rank() : std::min(axis, masked_axis);
    const bool is_reduced = ((given >> own) & 1) != 0;
    if (is_reduced) axes.emplace_back(static_cast<int64_t>(axis));
    if (is_trailing && (keeps_dims || !is_reduced)) ++trailing;
  }
  arguments[1] = ListOf(std::move(axes));

  if (((given >> masked_axis) & 1) == 0) {
    arguments[0] = whole;
    Ref<View> result = Apply(trace_, op, arguments);
    choice.mask = Apply(trace_, "squeeze",
                        {choice.mask, AxesFrom(choice.rank(), choice.trailing - trailing)});
    choice.trailing = trailing;
    return AddPlaceholder({std::move(result), std::move(choice)});
  }
  if (op.masking == Masking::kReducesOtherAxes || (keeps_dims && choice.rank() != 1))
    RefuseMasked();
  if (op.masking == Masking::kAverages)
    return MeanWhere(trace_, choice.mask, whole, arguments[1], keeps_dims);
  arguments[0] = Apply(trace_, "where", {choice.mask, whole, op.masking == Masking::kIgnoresTrue});
  return Apply(trace_, op, arguments);
}

Masks::Masked* Masks::Find(const View& view) {
  if (!IsMasked(view)) return nullptr;
  if (view.placeholder().trace != trace_.id()) CheckConcrete(view);
  return &masked_[-1 - view.placeholder().value];
}

Ref<View> Masks::Whole(View& operand, Choice& choice) {
  if (Masked* masked = Find(operand)) {
    trace_.ValueOf(*masked->whole);  // It refuses one whose region has ended.
    RequireSame(masked->choice, choice);
    return masked->whole;
  }
  if (!IsSameForAll(operand, choice.trailing)) RefuseMasked();
  if (operand.layout().rank() <= choice.trailing || choice.rank() == 1) return Shared(operand);
  const size_t axis = operand.layout().rank() - choice.trailing - 1;
  const Ref<View> without = Apply(trace_, "squeeze", {Shared(operand), AxesFrom(axis, 1)});
  return Apply(trace_, "expand_dims", {without, AxesFrom(axis, choice.rank())});
}

// Both keep the later reading, so that no proof covers the same instructions again.
void Masks::RequireSame(Choice& a, Choice& b) {
  if (a.region_depth != trace_.draft().open.size() ||
      b.region_depth != trace_.draft().open.size()) {
    Fail(SW_INVALID_STATE, "x[mask] cannot be used within a loop's body or a branch that it was ",
         "not made in; index there instead");
  }
  if (a.trailing != b.trailing) RefuseMasked();
  const auto assumptions = trace_.provenance().ProveEqual(a.reading, b.reading);
  if (!assumptions) {
    Fail(
        SW_INVALID_STATE, "the length of x[mask] depends on the values of the mask, and here two ",
        "masks meet that may differ: they are not the same array or expression, or it was written ",
        "to between its uses. Use one unchanged mask, or where");
  }
  for (const auto& [written, read] : *assumptions) ExpectDisjoint(trace_, written, read);
  a.reading = b.reading = a.reading.time > b.reading.time ? a.reading : b.reading;
}

Ref<View> Masks::AddPlaceholder(Masked masked) {
  const View& whole = *masked.whole;
  Dims shape = whole.layout().shape;
  const size_t end = shape.size() - masked.choice.trailing;
  const size_t axis = end - masked.choice.rank();
  shape.erase(shape.begin() + axis, shape.begin() + end);
  shape.insert(shape.begin() + axis, SW_UNKNOWN_EXTENT);
  if (shape.size() > SW_MAX_RANK) Fail(SW_OUT_OF_RANGE, "the index exceeds rank ", SW_MAX_RANK);
  masked_.push_back(std::move(masked));
  return MakeRef<View>(Placeholder{trace_.id(), -static_cast<int>(masked_.size())}, whole.device(),
                       whole.dtype(), Layout{shape, Dims(shape.size())}, whole.read_only());
}

}  // namespace sw
