#include "core/language/launch.h"

#include "absl/strings/ascii.h"
#include "core/compiler/graph/control.h"
#include "core/compiler/graph/promotion.h"
#include "core/language/analysis/prune.h"
#include "core/language/lowering/checked_dispatch.h"
#include "core/language/lowering/lowering.h"

namespace sw::language {
namespace {

constexpr int kMostPasses = 32;
constexpr double kNanosecondsPerStep = 0.05;

// What `float` means as a dtype: float32 if the arrays have floats and all of those fit it.
DType ArrayFloatFor(std::span<const Operand> arguments, const DeviceTraits& device) {
  DType widest = DType::kNone;
  for (const Operand& argument : arguments) {
    const auto* tensor = std::get_if<Tensor>(&argument);
    if (tensor != nullptr && IsInexact(tensor->dtype) && widest != DType::kFloat64) {
      widest = PartOf(tensor->dtype) == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
    }
  }
  return widest == DType::kNone ? device.DefaultFloat() : widest;
}

// No numeric argument becomes a constant of the IR, so that a new value compiles nothing.
Number NumberArgument(Context& context, const Scalar& scalar) {
  if (const auto* integer = std::get_if<int64_t>(&scalar)) return IntParam(context, *integer);
  if (std::holds_alternative<RuntimeFloat>(scalar)) return Literal(context, scalar);
  if (std::holds_alternative<double>(scalar)) {
    return Literal(context, context.Fold({[](double a, double) { return a; }, scalar, scalar}));
  }
  const DType dtype = Literal(context, scalar).dtype;
  ir::Value value = context.writer.ScalarParam(scalar, dtype);
  if (dtype == DType::kBool) value = value != value.Like(0);
  Number number = Typed(value, dtype, false);
  number.is_weak = dtype != DType::kUint64;
  return number;
}

Number LibraryArgument(Context& context, const std::string& name, const Scalar& scalar) {
  if (absl::ascii_isupper(name[0])) return Literal(context, scalar);
  if (!IsRuntime(scalar)) return NumberArgument(context, scalar);
  // No matrix has so many columns, and twice the bound still fits 32 bits.
  constexpr int64_t kLastStep = 1 << 29;
  return Int(context.writer.ScalarParam(scalar, context.index_type), {0, kLastStep});
}

// Detects a driver that limits loop iterations. Once it has cut one loop short it cuts all later
// ones, so a probe loop at the end of the kernel reveals it. The probe's length is a parameter,
// which keeps the driver from unrolling it.
void RequireWholeLoops(Context& context) {
  ir::Builder& builder = context.builder();
  const ir::Value length = context.writer.Size(2);
  const ir::Value count = builder.Variable(length.Like(0));
  builder.While([&] { return builder.Get(count) < length; },
                [&] { builder.Set(count, builder.Get(count) + length.Like(1)); });
  context.Require(builder.Get(count) == length.Like(2), /*varies=*/true, SW_UNSUPPORTED,
                  "the device's driver has cut this kernel's loops short, as older versions of "
                  "lavapipe do after 65,535 iterations; use a newer Mesa, or another device");
}

// Adds one call of a kernel to a graph.
class Compilation {
 public:
  Compilation(const EntryPoint& kernel, Graph& graph, std::span<const Operand> arguments,
              const Grid& grid)
      : module_(kernel.module),
        entry_(*kernel.definition),
        find_op_(kernel.find_op),
        is_library_(kernel.is_library),
        graph_(graph),
        arguments_(arguments.begin(), arguments.end()),
        grid_(grid),
        is_empty_(std::ranges::count(grid.items, 0) > 0),
        report_(graph.Temporary(graph.device().DefaultInteger(), {})) {
    // An empty grid runs nothing, but has the errors of any other.
    for (int64_t& items : grid_.items) items = std::max<int64_t>(items, 1);
  }

  void Run() && {
    Lower();
    CheckWritten();
    if (is_empty_) return;
    if (!is_library_ && CopyOverlappedInputs()) Lower();
    // Looking for races would make a factorisation some 60 times as slow.
    if (!is_library_ && ChecksAccesses(graph_.device())) AddShadow();
    Routine routine;
    for (int i = 0; i < std::ssize(arguments_); ++i) {
      const auto* tensor = std::get_if<Tensor>(&arguments_[i]);
      if (tensor == nullptr) continue;
      routine.reads.push_back(*tensor);
      if (facts_.is_written[i]) routine.writes.push_back(*tensor);
    }
    if (!faults_.empty()) {
      graph_.Assign(report_, Materialize(graph_, Scalar(false), report_.dtype));
      routine.reads.push_back(report_);
      routine.writes.push_back(report_);
    }
    dispatch_.name = entry_.name;
    routine.make = [dispatch = std::move(dispatch_)](std::span<const Storage>) { return dispatch; };
    graph_.Add(std::move(routine));
    if (!faults_.empty()) graph_.Add(MakeCheck());
  }

 private:
  void AddShadow() {
    Dispatch plain = std::move(dispatch_);
    Shadow shadow(graph_, arguments_, facts_);
    const Tiling tiling = Lower(&shadow);
    dispatch_ = CheckedDispatch(std::move(plain), std::move(dispatch_), shadow, tiling, entry_.name,
                                module_->files);
  }

  Tiling Lower(Shadow* shadow = nullptr) {
    std::array<int, 3> votes{};
    for (int pass = 0; pass < kMostPasses; ++pass) {
      Tiling tiling = ChooseTiling(grid_, graph_.device(), facts_, votes);
      Context context(graph_, facts_, report_, static_cast<uint32_t>(tiling.group_size()),
                      IndexTypeOf(tiling), ArrayFloatFor(arguments_, graph_.device()), find_op_);
      context.shadow = shadow;
      context.is_library = is_library_;
      context.has_one_item = ElementCount(grid_.items) == 1;
      ++facts_.pass;
      facts_.changed = false;
      try {
        RunPass(context, tiling);
      } catch (const Error& error) {
        // The error may come from a wrong assumption, which the next pass will not make.
        if (facts_.changed || tiling != ChooseTiling(grid_, graph_.device(), facts_, votes))
          continue;
        Fail(error.code(), module_->files.Describe(context.at), ": ", error.what());
      }
      if (votes == std::array<int, 3>{}) votes = context.votes;
      if (facts_.changed || tiling != ChooseTiling(grid_, graph_.device(), facts_, votes)) continue;
      const double cost =
          kNanosecondsPerStep * context.work * static_cast<double>(ElementCount(grid_.items));
      faults_ = std::move(context.faults);
      dispatch_ = std::move(context.writer).Finish(tiling.group_count(), std::min(cost, 1e15));
      Prune(dispatch_);
      return tiling;
    }
    module_->files.Refuse(
        entry_.at, "the types of its variables have not settled after ", kMostPasses,
        " passes; cast their first values. An int constant of 2**63 or more needs sw.uint64");
  }

  DType IndexTypeOf(const Tiling& tiling) const {
    int64_t largest = std::max(tiling.group_count(), std::ranges::max(tiling.items));
    for (const Operand& argument : arguments_) {
      const auto* tensor = std::get_if<Tensor>(&argument);
      if (tensor == nullptr) continue;
      largest = std::max(largest, IndexCount(graph_.storages()[tensor->storage], tensor->dtype));
    }
    return IndexTypeFor(largest);
  }

  void RunPass(Context& context, const Tiling& tiling) {
    context.at = entry_.at;
    const WorkItem item(context, tiling);
    Arguments arguments;
    for (int i = 0; i < std::ssize(arguments_); ++i) {
      if (const auto* tensor = std::get_if<Tensor>(&arguments_[i])) {
        arguments.positional.emplace_back(std::make_shared<const Array>(
            ArgumentArray(context, entry_.parameters[i].name, i, *tensor,
                          graph_.storages()[tensor->storage].is_aligned)));
      } else {
        const auto& scalar = std::get<Scalar>(arguments_[i]);
        arguments.positional.emplace_back(
            is_library_ ? LibraryArgument(context, entry_.parameters[i].name, scalar)
                        : NumberArgument(context, scalar));
      }
    }
    const bool cooperates = facts_.cooperates;
    context.Where(cooperates ? ir::Value() : item.is_in_grid, [&] {
      context.Begin(cooperates ? item.is_in_grid : ir::Value(), [&] { return item.Position(); });
      const Value result = Lowering(context, *module_, item).Inline(entry_, arguments, nullptr);
      if (!std::holds_alternative<None>(result)) {
        Fail(SW_WRONG_TYPE, "a kernel returns nothing; write its results to an array");
      }
      context.at = entry_.at;
      if (facts_.has_loops && context.device.cuts_loops) RequireWholeLoops(context);
    });
  }

  void CheckWritten() const {
    for (const auto& [position, is_written] : facts_.is_written) {
      try {
        if (is_written) CheckWritable(std::get<Tensor>(arguments_[position]));
      } catch (const Error& error) {
        Fail(error.code(), "argument '", entry_.parameters[position].name, "': ", error.what());
      }
    }
  }

  // Copies each read-only argument that may overlap a written one, so that it keeps its values from
  // before the call. Returns whether it copied any.
  bool CopyOverlappedInputs() {
    std::vector<Tensor> targets;
    for (const auto& [position, is_written] : facts_.is_written) {
      if (is_written) targets.push_back(std::get<Tensor>(arguments_[position]));
    }
    bool copied = false;
    for (int i = 0; i < std::ssize(arguments_); ++i) {
      auto* input = std::get_if<Tensor>(&arguments_[i]);
      if (input == nullptr || facts_.is_written[i]) continue;
      const Tensor safe = SafeToRead(graph_, *input, targets);
      copied = copied || safe != *input;
      *input = safe;
    }
    return copied;
  }

  Check MakeCheck() {
    const bool has_position = report_.dtype == DType::kInt64;
    return {report_, [module = module_, name = entry_.name, faults = std::move(faults_),
                      items = grid_.items, has_position](int64_t reported) {
              const size_t number = (reported & ((1 << Fault::kNumberBits) - 1)) - 1;
              if (number >= faults.size()) return Error(SW_INTERNAL, name + ": unknown fault");
              Dims id = items;
              int64_t position = reported >> Fault::kNumberBits;
              for (size_t axis = id.size(); axis-- > 0; position /= items[axis]) {
                id[axis] = position % items[axis];
              }
              const Fault& fault = faults[number];
              return Error(
                  fault.code,
                  absl::StrCat(name, ": ", module->files.Describe(fault.at), ": ", fault.cause,
                               has_position ? ", in work-item " + ToString(id) : ""));
            }};
  }

  const std::shared_ptr<const Module> module_;
  const Definition& entry_;
  const FindElementwiseOp find_op_;
  const bool is_library_;
  Graph& graph_;
  std::vector<Operand> arguments_;
  Grid grid_;
  const bool is_empty_;
  const Tensor report_;
  Facts facts_;
  Dispatch dispatch_;
  std::vector<Fault> faults_;
};

}  // namespace

void AddLaunch(const EntryPoint& kernel, Graph& graph, std::span<const Operand> arguments,
               const Grid& grid) {
  const size_t parameters = kernel.definition->parameters.size();
  if (arguments.size() > parameters) {
    Fail(SW_WRONG_TYPE, "takes ", parameters, " arguments, not ", arguments.size());
  }
  Compilation(kernel, graph, arguments, grid).Run();
}

}  // namespace sw::language
