// The ops that read an array beyond its edges. A result is a join of views of the source, or a
// gather from it. Both fuse into what uses them.

#include <algorithm>

#include "core/base/error.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

using ir::Value;

// With fewer elements, one more kernel costs the CPU more than gathering does.
constexpr int64_t kFewestToCut = 8192;

enum class Mode : uint8_t { kConstant, kEdge, kReflect, kSymmetric, kWrap };

Mode ParseMode(const std::string& name) {
  if (name == "constant") return Mode::kConstant;
  if (name == "edge") return Mode::kEdge;
  if (name == "reflect") return Mode::kReflect;
  if (name == "symmetric") return Mode::kSymmetric;
  if (name == "wrap") return Mode::kWrap;
  Fail(SW_INVALID_ARGUMENT, "unknown mode '", name,
       "'; the modes are 'constant', 'edge', 'reflect', 'symmetric' and 'wrap'");
}

int64_t Modulo(int64_t number, int64_t period) {
  const int64_t remainder = number % period;
  return remainder < 0 ? remainder + period : remainder;
}

// One axis of a result. The source's axis starts at its position `lead`, which may lie outside it.
struct Window {
  int64_t lead;
  int64_t count;
  int64_t source_extent;

  bool IsOutside() const { return lead >= count || lead + source_extent <= 0; }
};

// For the modes that repeat the source.
int64_t PeriodOf(Mode mode, int64_t extent) {
  return mode == Mode::kWrap ? extent : 2 * (extent - (mode == Mode::kReflect ? 1 : 0));
}

// Which element of the source each position shows.
Tensor SourceIndices(Graph& graph, Mode mode, const Window& window, const Input& positions) {
  const DType type = positions.as;
  const int64_t extent = window.source_extent;
  if (mode == Mode::kConstant || mode == Mode::kEdge || extent == 1) {
    return Compute(
        graph, type, {positions, {window.lead, type}, {extent - 1, type}},
        [](E x) { return Min(Max(x[0] - x[1], x[0].Like(0)), x[2]); }, 3);
  }
  const int64_t period = PeriodOf(mode, extent);
  const int64_t phase = Modulo(-window.lead, period);
  const ElementFunction by_division = [](E x) { return (x[0] + x[1]) % x[2]; };
  const ElementFunction within_three_periods = [](E x) {
    const auto lower = [&](Value index) { return Select(index < x[2], index, index - x[2]); };
    return lower(lower(x[0] + x[1]));
  };
  const bool is_wide = phase + window.count > 3 * period;
  Tensor periodic = Compute(graph, type, {positions, {phase, type}, {period, type}},
                            is_wide ? by_division : within_three_periods, is_wide ? 40 : 7);
  if (mode == Mode::kWrap) return periodic;
  return Compute(
      graph, type, {AsIs(periodic), {mode == Mode::kReflect ? period : period - 1, type}},
      [](E x) { return Min(x[0], x[1] - x[0]); }, 2);
}

// A new array that shows windows of x, which is not empty, as if that went on for ever.
Tensor Extend(Graph& graph, const Tensor& source, std::span<const Window> windows, Mode mode,
              const Tensor& constant) {
  const Reach reach = ReachOf(source.shape(), source.layout.strides);
  int64_t largest = reach.highest - reach.lowest;
  for (const Window& window : windows) {
    largest = std::max(largest, window.count + (2 * window.source_extent));
  }
  const DType type = IndexTypeFor(largest);

  Tensor first = source;
  Operand offsets = int64_t{0};
  Operand is_inside = true;
  for (size_t axis = 0; axis < windows.size(); ++axis) {
    const Window& window = windows[axis];
    const int64_t start =
        mode == Mode::kWrap ? Modulo(-window.lead, window.source_extent) : -window.lead;
    if (start >= 0 && start + window.count <= window.source_extent) {
      first = Sliced(first, static_cast<int>(axis), start, start + window.count);
      continue;
    }
    const Input positions = {Positions(graph, window.count, windows.size() - 1 - axis), type};
    const Tensor indices = SourceIndices(graph, mode, window, positions);
    offsets = Compute(
        graph, type, {{offsets, type}, AsIs(indices), {source.layout.strides[axis], type}},
        [](E x) { return x[0] + (x[1] * x[2]); }, 2);
    first.layout.shape[axis] = 1;
    if (mode != Mode::kConstant) continue;
    const Tensor is_own = Compute(
        graph, DType::kBool, {positions, {window.lead, type}, {window.source_extent, type}},
        [](E x) { return (x[0] >= x[1]) & (x[0] - x[1] < x[2]); }, 4);
    is_inside = Compute(graph, DType::kBool, {{is_inside, DType::kBool}, AsIs(is_own)},
                        [](E x) { return x[0] & x[1]; });
  }
  if (std::holds_alternative<Scalar>(offsets)) return graph.Copy(first, DenseLike(first.layout));
  Tensor gathered = graph.Gather(first, std::get<Tensor>(offsets));
  if (mode != Mode::kConstant) return gathered;
  return Compute(graph, source.dtype, {{is_inside, DType::kBool}, AsIs(gathered), AsIs(constant)},
                 [](E x) { return Select(x[0], x[1], x[2]); });
}

// A rectangular part of a result.
struct Block {
  Dims start;
  std::vector<Window> windows;

  Dims Shape() const {
    Dims shape;
    for (const Window& window : windows) shape.push_back(window.count);
    return shape;
  }
  bool IsFilled(Mode mode) const {
    return mode == Mode::kConstant && std::ranges::any_of(windows, &Window::IsOutside);
  }
};

// Cuts a block along the source's edges, until the parts have fewer elements than `fewest`.
void Cut(Block block, Mode mode, int64_t fewest, std::vector<Block>& parts) {
  const bool stays_whole = block.IsFilled(mode) || ElementCount(block.Shape()) < fewest;
  for (size_t axis = 0; axis < block.windows.size() && !stays_whole; ++axis) {
    const auto [lead, count, extent] = block.windows[axis];
    const int64_t edge = lead > 0 ? lead : lead + extent;
    if (edge <= 0 || edge >= count) continue;
    block.windows[axis] = {lead, edge, extent};
    Cut(block, mode, fewest, parts);
    block.windows[axis] = {lead - edge, count - edge, extent};
    block.start[axis] += edge;
    return Cut(std::move(block), mode, fewest, parts);
  }
  parts.push_back(std::move(block));
}

// Evenly spaced elements of the source's axis.
struct Run {
  int64_t first;
  int64_t step;
};

// What a window shows, if that is one run. A mode's constant is none.
std::optional<Run> RunIn(const Window& window, Mode mode) {
  const auto [lead, count, extent] = window;
  if (lead <= 0 && count - lead <= extent) return Run{-lead, 1};
  if (mode == Mode::kConstant) return std::nullopt;
  if (extent == 1 || (mode == Mode::kEdge && window.IsOutside())) {
    return Run{lead > 0 ? 0 : extent - 1, 0};
  }
  if (mode == Mode::kEdge) return std::nullopt;
  const int64_t period = PeriodOf(mode, extent);
  const int64_t phase = Modulo(-lead, period);
  if (phase + count <= extent) return Run{phase, 1};
  const int64_t mirrored = (mode == Mode::kReflect ? period : period - 1) - phase;
  if (mode == Mode::kWrap || mirrored >= extent || mirrored + 1 < count) return std::nullopt;
  return Run{mirrored, -1};
}

// A block's elements as a view of the source or of the constant, if there is one.
std::optional<Tensor> ViewOf(const Block& block, Tensor source, Mode mode, const Tensor& constant) {
  if (block.IsFilled(mode)) return constant.WithLayout(Broadcast(constant.layout, block.Shape()));
  source.layout.shape = block.Shape();
  for (size_t axis = 0; axis < block.windows.size(); ++axis) {
    const std::optional<Run> run = RunIn(block.windows[axis], mode);
    if (!run) return std::nullopt;
    source.layout.offset += run->first * source.layout.strides[axis];
    source.layout.strides[axis] *= block.windows[axis].count > 1 ? run->step : 0;
  }
  return source;
}

// What Extend would give, as a join of views. Nothing if there would be many, or a block is none.
std::optional<Tensor> ExtendByJoining(Graph& graph, const Tensor& source, const Block& whole,
                                      Mode mode, const Tensor& constant) {
  // Without a constant, the number of blocks is exponential in that of the axes that are cut.
  const auto is_cut = [&](const Window& window) {
    return window.lead != 0 || window.count != window.source_extent;
  };
  if (mode != Mode::kConstant && std::ranges::count_if(whole.windows, is_cut) > 3)
    return std::nullopt;
  std::vector<Block> blocks;
  Cut(whole, mode, 0, blocks);
  if (!graph.CanJoin(source.dtype, whole.Shape(), blocks.size())) return std::nullopt;
  std::vector<Piece> pieces;
  for (const Block& block : blocks) {
    const std::optional<Tensor> view = ViewOf(block, source, mode, constant);
    if (!view) return std::nullopt;
    pieces.push_back({*view, block.start});
  }
  return graph.Join(source.dtype, Layout::RowMajor(whole.Shape()), pieces);
}

// What Extend would give, with a kernel for each large block.
Tensor ExtendInBlocks(Graph& graph, const Tensor& source, const Block& whole, Mode mode,
                      const Tensor& constant) {
  Tensor result = graph.Temporary(source.dtype, Layout::RowMajor(whole.Shape()));
  std::vector<Block> blocks;
  Cut(whole, mode, kFewestToCut, blocks);
  for (const Block& block : blocks) {
    Tensor place = result;
    for (int axis = 0; axis < std::ssize(block.start); ++axis) {
      place = Sliced(place, axis, block.start[axis], block.start[axis] + block.windows[axis].count);
    }
    const std::optional<Tensor> view = ViewOf(block, source, mode, constant);
    graph.Assign(place, view ? *view : Extend(graph, source, block.windows, mode, constant));
  }
  return result;
}

// A join lets what computes the source be inlined. Where nothing does, a gather takes only one load
// for each element, but on the CPU that is several times as slow as copying blocks.
Tensor ExtendQuickly(Graph& graph, const Tensor& source, const Block& whole, Mode mode,
                     const Operand& constant) {
  const Storage& storage = graph.storages()[source.storage];
  const bool is_computed = !storage.is_external && !storage.is_reassigned;
  const bool gathers_slowly =
      graph.device().is_host() && ElementCount(whole.Shape()) >= kFewestToCut;
  const Tensor fill = Materialize(graph, constant, source.dtype);
  if (mode == Mode::kConstant || is_computed || gathers_slowly) {
    if (std::optional<Tensor> joined = ExtendByJoining(graph, source, whole, mode, fill))
      return *joined;
  }
  return gathers_slowly ? ExtendInBlocks(graph, source, whole, mode, fill)
                        : Extend(graph, source, whole.windows, mode, fill);
}

Tensor ExtendInMemoryOrder(Graph& graph, const Tensor& x, std::span<const Window> windows,
                           Mode mode, const Operand& constant = false) {
  const Dims order = MemoryOrder(DenseLike(x.layout));
  std::vector<Window> ordered(order.size());
  Dims inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) {
    ordered[i] = windows[order[i]];
    inverse[order[i]] = i;
  }
  const Tensor source = x.WithLayout(Permute(x.layout, order));
  const Tensor result = ExtendQuickly(graph, source, {Dims(order.size()), ordered}, mode, constant);
  return result.WithLayout(Permute(result.layout, inverse));
}

std::vector<Window> WholeWindows(const Dims& shape) {
  std::vector<Window> windows;
  windows.reserve(shape.size());
  for (const int64_t extent : shape) windows.push_back({0, extent, extent});
  return windows;
}

// Like NumPy, this pairs a single shift with every axis, and a single axis with every shift.
Tensor RollAxes(Graph& graph, const Tensor& x, const Dims& shifts, const Dims& axes) {
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    Fail(SW_INVALID_ARGUMENT, "shift ", ToString(shifts), " and axis ", ToString(axes),
         " differ in length");
  }
  std::vector<Window> windows = WholeWindows(x.shape());
  for (size_t i = 0; i < (shifts.size() == 1 ? axes.size() : shifts.size()); ++i) {
    Window& window = windows[NormalizeAxis(axes[i % axes.size()], windows.size())];
    if (window.count == 0) continue;
    const int64_t shift = Modulo(shifts[i % shifts.size()], window.count);
    window.lead = Modulo(window.lead - window.count + shift, window.count);
  }
  if (x.layout.count() == 0) return graph.Temporary(x.dtype, DenseLike(x.layout));
  CheckShape(x.shape(), 8);
  return ExtendInMemoryOrder(graph, x, windows, Mode::kWrap);
}

Tensor Roll(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims& shifts = call.get<Dims>(1);
  if (const std::optional<Dims> axes = call.option<Dims>(2)) {
    return RollAxes(call.graph, x, shifts, *axes);
  }
  const Tensor flat = Reshaped(call.graph, x, Dims{x.layout.count()});
  return Reshaped(call.graph, RollAxes(call.graph, flat, shifts, {0}), x.shape());
}

// For each axis, one width or those before and after.
std::vector<Dims> WidthsOf(const OpCall& call, size_t rank) {
  std::optional<Dims> everywhere = call.option<Dims>(1);
  if (const std::optional<int64_t> width = call.option<int64_t>(1)) everywhere = Dims{*width};
  std::vector<Dims> widths = everywhere ? std::vector{*everywhere} : call.get<std::vector<Dims>>(1);
  if (rank == 0 && everywhere && everywhere->empty()) return {};
  for (const Dims& pair : widths) {
    if (pair.empty() || pair.size() > 2 || std::ranges::min(pair) < 0) {
      Fail(SW_INVALID_ARGUMENT, "the widths for an axis must be one or two numbers that are not ",
           "negative, not ", ToString(pair));
    }
  }
  if (widths.size() == 1) widths.resize(rank, Dims(widths[0]));
  if (widths.size() != rank) {
    Fail(SW_INVALID_ARGUMENT, "pad_width is for ", widths.size(), " axes, but x has ", rank);
  }
  return widths;
}

Tensor Pad(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const std::vector<Dims> widths = WidthsOf(call, x.layout.rank());
  const Mode mode = ParseMode(call.option<std::string>(2).value_or("constant"));
  const Operand constant = call.option<Operand>(3).value_or(false);
  if (const auto* tensor = std::get_if<Tensor>(&constant)) {
    if (tensor->layout.rank() > 0) Fail(SW_INVALID_ARGUMENT, "constant_values must be one number");
    CheckAssignable(call.graph, x.dtype, constant);
  }

  std::vector<Window> windows = WholeWindows(x.shape());
  Dims shape = x.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t before = widths[axis].front();
    const int64_t after = widths[axis].back();
    if (std::max({before, after, shape[axis]}) > int64_t{1} << 58) {
      Fail(SW_INVALID_ARGUMENT, "the result is too large: its size overflows");
    }
    if (shape[axis] == 0 && before + after > 0 && mode != Mode::kConstant) {
      Fail(SW_INVALID_ARGUMENT, "only the mode 'constant' can pad the empty axis ", axis);
    }
    windows[axis].lead = before;
    windows[axis].count = shape[axis] += before + after;
  }
  const Layout layout = NewLayout(shape);
  if (x.layout.count() == 0) return Filled(call.graph, constant, x.dtype, layout);
  return ExtendInMemoryOrder(call.graph, x, windows, mode, constant);
}

}  // namespace

void AddEdgeOps(std::vector<Op>& ops) {
  ops.push_back(Moving(
      {"roll",
       "x shifted along the axes, or as if it were flat; what leaves one end enters at "
       "the other.",
       {kArrayParameter, {"shift", SW_PARAMETER_INTEGERS}, {"axis", SW_PARAMETER_INTEGERS, "None"}},
       Roll}));
  ops.push_back(
      Moving({"pad",
              "x extended by one width, by widths before and after, or by such a pair for each "
              "axis. The mode is 'constant', 'edge', 'reflect', 'symmetric' or 'wrap', as in "
              "NumPy.",
              {kArrayParameter,
               {"pad_width", SW_PARAMETER_INTEGER_LISTS},
               {"mode", SW_PARAMETER_STRING, "'constant'"},
               {"constant_values", SW_PARAMETER_OPERAND, "0"}},
              Pad}));
}

}  // namespace sw
