#include "core/language/lowering/array.h"

#include "core/base/settings.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/host_maps.h"
#include "core/language/lowering/arithmetic.h"
#include "core/language/lowering/shadow.h"

namespace sw::language {
namespace {

using Space = Array::Space;

DType StoredType(DType dtype) { return dtype == DType::kBool ? DType::kUint8 : HeldAs(dtype); }

Number RequireInt(Context& context, const Number& number) {
  const std::optional<Number> integer = AsInt(context, number);
  if (!integer) {
    Fail(SW_WRONG_TYPE, "an index must be an integer, not ", NameOf(TypeOf(context, number)));
  }
  return *integer;
}

// A negative index counts from the end.
Number FromStart(Context& context, const Number& index, const Number& extent) {
  if (index.range.lowest >= 0 || context.is_library) return index;
  if (index.range.highest < 0) return Apply(context, "add", {index, extent});
  Number negative = index;
  Number natural = index;
  negative.range.highest = -1;
  natural.range.lowest = 0;
  return Choose(context, Compare(context, "less", index, Literal(context, int64_t{0})),
                Apply(context, "add", {negative, extent}), natural);
}

void Advance(Context& context, Array& view, const Number& steps, ir::Value stride) {
  view.offset =
      IndexAdd(view.offset, IndexMul(ValueAs(context, steps, context.index_type), stride));
  view.varies = view.varies || steps.varies;
}

void CheckIndex(Context& context, Array& view, const Array::Axis& axis, const Number& index) {
  const Number& extent = axis.extent;
  const bool is_natural = index.range.lowest >= 0;
  const bool is_below = index.range.highest < extent.range.lowest ||
                        (index.below != ir::kNoId && index.below == extent.value.id());
  if ((is_natural && is_below) || (context.is_library && !Validating())) return;
  const DType holder = HolderOf(context, index.range.Including(extent.range));
  const DType compared = is_natural ? holder : UnsignedOfBits(Bits(holder));
  const ir::Value is_within = Bitcast(ValueAs(context, index, holder), compared) <
                              Bitcast(ValueAs(context, extent, holder), compared);
  const std::string size =
      extent.range.is_point()
          ? absl::StrCat(" with size ", static_cast<int64_t>(extent.range.lowest))
          : "";
  context.Require(is_within, index.varies || extent.varies, SW_OUT_OF_RANGE,
                  absl::StrCat("an index is out of range for axis ", axis.number, " of '",
                               view.name, "'", size));
  view.is_valid = Conjoin(view.is_valid, is_within);
}

void Pick(Context& context, Array& view, const Array::Axis& axis, const Number& given) {
  const Number index = FromStart(context, RequireInt(context, given), axis.extent);
  CheckIndex(context, view, axis, index);
  Advance(context, view, index, axis.stride);
  if (view.space == Space::kArgument && axis.is_consecutive && index.follows_axis >= 0) {
    ++context.votes[index.follows_axis];
  }
}

// By Python's rules: bounds past either end are moved to it.
Array::Axis Cut(Context& context, Array& view, const Array::Axis& axis, const Slice& slice) {
  const Number step = slice.step ? RequireInt(context, *slice.step) : Literal(context, int64_t{1});
  if (!step.is_constant() || step.range.lowest == 0 || !step.range.Fits(DType::kInt32)) {
    Fail(SW_INVALID_ARGUMENT, "the step of a slice must be a 32-bit constant other than 0");
  }
  if (!slice.start && !slice.stop && step.range.lowest == 1) return axis;
  const bool is_forward = step.range.lowest > 0;
  const Number zero = Literal(context, int64_t{0});
  const Number one = Literal(context, int64_t{1});
  const Number lowest = is_forward ? zero : Literal(context, int64_t{-1});
  const Number highest = Apply(context, "add", {axis.extent, lowest});
  const auto place = [&](const std::optional<Number>& bound, bool defaults_to_lowest) {
    if (!bound) return defaults_to_lowest ? lowest : highest;
    Number index = FromStart(context, RequireInt(context, *bound), axis.extent);
    if (index.range.lowest < 0) index = Apply(context, "maximum", {index, lowest});
    return Apply(context, "minimum", {index, highest});
  };
  const Number start = place(slice.start, is_forward);
  const Number stop = place(slice.stop, !is_forward);
  const Number span =
      Apply(context, "subtract", {is_forward ? stop : start, is_forward ? start : stop});
  Number extent = Apply(context, "maximum", {span, zero});
  if (const Number size = Apply(context, "abs", {step}); size.range.lowest > 1) {
    const Number padded = Apply(context, "add", {extent, Apply(context, "subtract", {size, one})});
    extent = Apply(context, "floor_divide", {padded, size});
  }
  Advance(context, view, start, axis.stride);
  view.varies = view.varies || extent.varies;
  if (step.range.lowest == 1) return {extent, axis.stride, axis.is_consecutive, axis.number};
  // The stride may wrap, but only if no index but 0 is valid.
  return {extent, axis.stride * ValueAs(context, step, context.index_type), false, axis.number};
}

void Fill(Context& context, int array, ir::Value value, uint32_t length, uint32_t fillers) {
  constexpr uint32_t kMostUnrolled = 16;
  ir::Builder& builder = context.builder();
  const auto constant = [&](uint32_t value) { return builder.Constant(DType::kInt32, value); };
  const ir::Value first = fillers > 1 ? builder.LocalId(DType::kInt32) : constant(0);
  const auto store = [&](ir::Value base) {
    builder.LocalStore(array, IndexAdd(base, first), value);
  };
  const uint32_t whole = length / fillers * fillers;
  if (length / fillers <= kMostUnrolled) {
    for (uint32_t base = 0; base < whole; base += fillers) store(constant(base));
  } else {
    const ir::Value base = builder.Variable(constant(0));
    builder.While([&] { return builder.Get(base) < constant(whole); },
                  [&] {
                    const ir::Value now = builder.Get(base);
                    store(now);
                    builder.Set(base, IndexAdd(now, constant(fillers)));
                  });
  }
  if (whole < length) builder.If(first < constant(length - whole), [&] { store(constant(whole)); });
}

bool HasNoElements(const Array& array) {
  return array.space == Space::kArgument && array.storage < 0;
}

ir::Value ToElement(Context& context, const Array& element, const Number& number) {
  if (!Converts(context, number, {element.dtype})) {
    Fail(SW_WRONG_TYPE, "writing ", NameOf(TypeOf(context, number)), " to '", element.name,
         "', which is ", Name(element.dtype), ", could lose information; cast it with sw.",
         Name(element.dtype), "()");
  }
  if (element.space == Space::kArgument) context.facts.Learn(context.facts.is_written[element.id]);
  return Convert(context, number, {element.dtype}).value;
}

void Note(Context& context, Shadow::Access access, const Array& element, ir::Value allowed,
          ir::Value value = {}) {
  if (context.shadow != nullptr) context.shadow->Note(context, access, element, allowed, value);
}

void Initialize(Context& context, Array& array, uint32_t length,
                const std::optional<Number>& fill) {
  ir::Builder& builder = context.builder();
  const bool is_local = array.space == Space::kLocal;
  const DType stored = StoredType(array.dtype);
  if (fill && !Converts(context, *fill, {array.dtype})) {
    Fail(SW_WRONG_TYPE, "an array of ", Name(array.dtype), " cannot be filled with ",
         NameOf(TypeOf(context, *fill)), "; cast it");
  }
  if (fill && is_local && fill->varies) {
    Fail(SW_INVALID_ARGUMENT, "the fill of a local array must be the same in all work-items");
  }
  const ir::Value value = fill ? ir::Convert(Convert(context, *fill, {array.dtype}).value, stored)
                               : builder.Constant(stored, 0);
  if (context.shadow != nullptr) {
    if (!fill) array.written_flags = builder.AddLocalArray(DType::kUint8, length, !is_local);
    if (is_local) array.first_cell = context.shadow->AddLocalCells(length);
  }
  const auto fill_all = [&](uint32_t fillers) {
    Fill(context, array.id, value, length, fillers);
    if (array.written_flags < 0) return;
    Fill(context, array.written_flags, builder.Constant(DType::kUint8, 0), length, fillers);
  };
  if (!is_local) return fill_all(1);
  context.Where(context.Allowed(false), [&] {
    if (context.open_loops > 0) context.Barrier();
    fill_all(context.group_size);
    context.Barrier();
  });
}

}  // namespace

Array ArgumentArray(Context& context, std::string name, int position, const Tensor& tensor,
                    bool is_aligned) {
  const Layout& layout = tensor.layout;
  const bool is_empty = layout.count() == 0;
  Array array{
      std::move(name), tensor.dtype, Space::kArgument, position, is_empty ? -1 : tensor.storage,
      is_aligned};
  array.offset = context.writer.Size(is_empty ? 0 : layout.offset);
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    const bool matters = !is_empty && layout.shape[axis] > 1;
    const bool is_one = matters ? layout.strides[axis] == 1 : axis + 1 == layout.rank();
    const Number extent = IntParam(context, layout.shape[axis]);
    const int64_t step = is_one ? 1 : matters ? layout.strides[axis] : 0;
    const bool is_literal =
        is_one || (context.device.is_host() && step > 1 && step <= kMostShuffledStride);
    const ir::Value stride = is_literal ? context.writer.Index(step) : context.writer.Size(step);
    array.axes.push_back({extent, stride, is_one, static_cast<int>(axis)});
  }
  return array;
}

Array DeclareArray(Context& context, Space space, const Dims& shape, DType dtype,
                   const std::optional<Number>& fill) {
  const bool is_local = space == Space::kLocal;
  CheckShape(shape, ItemSize(dtype));
  const Layout layout = Layout::RowMajor(shape);
  const int64_t limit = is_local ? kMostLocalBytes : kMostPrivateBytes;
  int64_t& used = is_local ? context.local_bytes : context.private_bytes;
  if (layout.count() == 0) Fail(SW_INVALID_ARGUMENT, "an array in a kernel cannot be empty");
  if (layout.count() * ItemSize(dtype) > limit - used) {
    Fail(SW_INVALID_ARGUMENT, is_local ? "local" : "private", " arrays exceed the limit of ", limit,
         " bytes");
  }
  used += layout.count() * ItemSize(dtype);
  const auto length = static_cast<uint32_t>(layout.count());
  Array array{"", dtype, space,
              context.builder().AddLocalArray(StoredType(dtype), length, !is_local)};
  array.offset = context.writer.Index(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    array.axes.push_back({Literal(context, shape[axis]), context.writer.Index(layout.strides[axis]),
                          false, static_cast<int>(axis)});
  }
  if (fill || !context.is_library) Initialize(context, array, length, fill);
  return array;
}

Array Subscript(Context& context, const Array& array, std::span<const Index> indices) {
  if (indices.size() > array.axes.size()) {
    Fail(SW_WRONG_TYPE, "too many indices for '", array.name, "': ", indices.size(), " for ",
         array.axes.size(), " axes");
  }
  context.Spend(array.axes.size());
  Array view = array;
  view.axes.clear();
  for (size_t i = 0; i < array.axes.size(); ++i) {
    if (i >= indices.size()) {
      view.axes.push_back(array.axes[i]);
    } else if (const auto* slice = std::get_if<Slice>(&indices[i])) {
      view.axes.push_back(Cut(context, view, array.axes[i], *slice));
    } else {
      Pick(context, view, array.axes[i], std::get<Number>(indices[i]));
    }
  }
  return view;
}

Number Load(Context& context, const Array& element) {
  // Memory that the kernel writes may look different to each work-item, if only through a race.
  const bool varies =
      element.varies || element.space != Space::kArgument || context.facts.is_written[element.id];
  const ir::Value allowed = Conjoin(context.Allowed(varies), element.is_valid);
  if (!HasNoElements(element)) Note(context, Shadow::Access::kRead, element, allowed);
  const DType held = HeldAs(element.dtype);
  ir::Value value = context.builder().Constant(held, 0);
  if (element.space == Space::kArgument) {
    if (!HasNoElements(element)) {
      value = context.writer.Load({element.storage, element.dtype}, element.offset, allowed);
    }
    return Typed(value, element.dtype, varies);
  }
  const ir::Value index =
      allowed.exists() ? Select(allowed, element.offset, context.writer.Index(0)) : element.offset;
  const ir::Value loaded = sw::Cast(context.builder().LocalLoad(element.id, index), held);
  return Typed(element.is_valid.exists() ? Select(element.is_valid, loaded, value) : loaded,
               element.dtype, varies);
}

void Store(Context& context, const Array& element, const Number& number) {
  const ir::Value value = ToElement(context, element, number);
  const ir::Value allowed = Conjoin(context.Allowed(true), element.is_valid);
  if (HasNoElements(element)) return;
  Note(context, Shadow::Access::kWrite, element, allowed, value);
  if (element.space == Space::kArgument) {
    return context.writer.Store({element.storage, element.dtype}, element.offset, value, allowed);
  }
  context.Where(allowed, [&] {
    context.builder().LocalStore(element.id, element.offset,
                                 ir::Convert(value, StoredType(element.dtype)));
  });
}

Number UpdateAtomically(Context& context, ir::Atomic::Kind kind, const Array& element,
                        const Number& number, const std::optional<Number>& expected) {
  if (Bits(element.dtype) < 32 || IsComplex(element.dtype)) {
    Fail(SW_WRONG_TYPE, "atomics need 32- or 64-bit integers or floats, but '", element.name,
         "' is ", Name(element.dtype));
  }
  if (element.space == Space::kPrivate) {
    Fail(SW_WRONG_TYPE, "'", element.name, "' is private, and so needs no atomics");
  }
  if (!element.is_aligned) {
    Fail(SW_INVALID_ARGUMENT, "atomics need aligned elements, and those of '", element.name,
         "' are not");
  }
  const ir::Value value = ToElement(context, element, number);
  const ir::Value compared = expected ? ToElement(context, element, *expected) : ir::Value();
  if (HasNoElements(element)) return Typed(value.Like(0), element.dtype, true);
  ir::Builder& builder = context.builder();
  const bool is_local = element.space == Space::kLocal;
  // A GPU runs the dispatches that use an array one after another, so a lone work-item can count
  // without the wide atomics that the device lacks.
  if (context.has_one_item && kind == ir::Atomic::Kind::kAdd && !is_local &&
      Bits(element.dtype) == 64 && !context.device.is_host() &&
      !context.device.global_atomics.int64) {
    const Number earlier = Load(context, element);
    Store(context, element, Typed(earlier.value + value, element.dtype, true));
    return earlier;
  }
  const int array = is_local ? element.id : context.writer.Binding(element.storage);
  const ir::Value earlier = builder.Variable(value.Like(0));
  context.Where(Conjoin(context.Allowed(true), element.is_valid), [&] {
    Note(context, Shadow::Access::kAtomic, element, {});
    builder.Set(earlier, builder.AtomicUpdate({kind, is_local, static_cast<uint32_t>(array)},
                                              element.offset, value, compared));
  });
  return Typed(builder.Get(earlier), element.dtype, true);
}

}  // namespace sw::language
