#include "core/function/user_kernel.h"

#include "core/compiler/codegen/fit_workgroups.h"
#include "core/device/device.h"
#include "core/function/parsed_call.h"
#include "core/function/trace.h"

namespace sw {
namespace {

template <typename Body>
auto Named(const char* name, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(absl::StrCat(name, ": "))) throw;
    Fail(error.code(), name, ": ", error.what());
  }
}

// Whether the product of the extents, none of them negative, exceeds the limit.
bool Exceeds(const Dims& extents, int64_t limit) {
  for (const int64_t extent : extents) limit /= std::max<int64_t>(extent, 1);
  return limit == 0;
}

void CheckGrid(const Grid& grid, const DeviceTraits& device) {
  if (grid.items.empty() || grid.items.size() > Grid::kMostAxes) {
    Fail(SW_INVALID_ARGUMENT, "a grid has 1 to 3 sizes, not ", grid.items.size());
  }
  if (!grid.workgroup.empty() && grid.workgroup.size() != grid.items.size()) {
    Fail(SW_INVALID_ARGUMENT, "the workgroup ", ToString(grid.workgroup), " and the grid ",
         ToString(grid.items), " differ in rank");
  }
  if (std::ranges::min(grid.items) < 0 || Exceeds(grid.items, Grid::kMostItems)) {
    Fail(SW_INVALID_ARGUMENT, "the grid ", ToString(grid.items),
         " must have no negative size, and at most 2**42 work-items");
  }
  if (grid.workgroup.empty()) return;
  if (std::ranges::min(grid.workgroup) < 1) {
    Fail(SW_INVALID_ARGUMENT, "the workgroup ", ToString(grid.workgroup), " has a size below 1");
  }
  if (Exceeds(grid.workgroup, device.max_workgroup_size)) {
    Fail(SW_UNSUPPORTED, "the workgroup ", ToString(grid.workgroup),
         " exceeds the device's limit of ", device.max_workgroup_size, " work-items");
  }
}

Scalar NumberIn(const Slot& slot, size_t position) {
  if (const auto* value = std::get_if<bool>(&slot)) return *value;
  if (const auto* value = std::get_if<int64_t>(&slot)) return *value;
  if (const auto* value = std::get_if<double>(&slot)) return *value;
  if (const auto* value = std::get_if<Complex>(&slot)) return *value;
  if (const auto* value = std::get_if<uint64_t>(&slot)) {
    return *value > MaxOf(DType::kInt64) ? Scalar(*value) : Scalar(static_cast<int64_t>(*value));
  }
  Fail(SW_WRONG_TYPE, "argument ", position, " must be an array or a number, not ",
       DescribeKind(KindOf(slot)));
}

// The arguments of a call that runs now.
struct Signature {
  Signature(const Queue* queue, std::span<const Slot> arguments, const Grid& grid) : device(queue) {
    key.Add(std::ssize(arguments));
    for (size_t i = 0; i < arguments.size(); ++i) {
      key.Add(KindOf(arguments[i]));
      View* view = ObjectIn<View>(arguments[i]);
      view != nullptr ? AddArray(*view) : AddNumber(NumberIn(arguments[i], i));
    }
    aliases = FindAliases(arrays);
    key.Add(aliases);
    key.Add(grid.items);
    key.Add(grid.workgroup);
    key.AddPointer(&device.Resolve());
  }

  void AddArray(View& view) {
    CheckConcrete(view);
    device.Require(view.device());
    arrays.push_back(&view);
    key.AddType(view);
    key.AddLayout(view);
  }

  void AddNumber(const Scalar& number) {
    if (const auto* value = std::get_if<bool>(&number)) key.Add(*value ? 1 : 0);
    if (const auto* value = std::get_if<int64_t>(&number)) key.Add(*value);
    if (const auto* value = std::get_if<uint64_t>(&number)) key.Add(static_cast<int64_t>(*value));
    if (const auto* value = std::get_if<Complex>(&number)) key.Add(*value);
    if (const auto* value = std::get_if<double>(&number)) floats.push_back(*value);
  }

  DeviceChoice device;
  Key key;
  Views arrays;
  Floats floats;
  Aliases aliases;
};

std::vector<Operand> ToOperands(std::span<const Slot> arguments, std::span<const Tensor> arrays) {
  std::vector<Operand> operands;
  operands.reserve(arguments.size());
  size_t next_array = 0;
  int next_float = 0;
  for (const Slot& slot : arguments) {
    if (KindOf(slot) == SW_KIND_VIEW) {
      operands.emplace_back(arrays[next_array++]);
    } else if (KindOf(slot) == SW_KIND_FLOAT64) {
      operands.emplace_back(Scalar(RuntimeFloat{next_float++}));
    } else {
      operands.emplace_back(NumberIn(slot, operands.size()));
    }
  }
  return operands;
}

}  // namespace

UserKernel::UserKernel(std::string name)
    : name_(std::move(name)),
      launch_{name_.c_str(),
              "",
              {{"grid", SW_PARAMETER_INTEGERS},
               {"workgroup", SW_PARAMETER_INTEGERS},
               {"argument", SW_PARAMETER_OPERAND}},
              [this](const OpCall& call) { return BuildLaunch(call); },
              Op::Kind::kLaunch} {}

void UserKernel::Launch(const Queue* queue, std::span<const Slot> arguments, const Grid& grid) {
  if (Trace::Current() == nullptr) return Run(queue, arguments, grid);
  Record(queue, arguments, {{grid.items, grid.workgroup}}, {});
}

Results UserKernel::Dispatch(const Call& call) {
  Attributes attributes;
  Views sizes;
  for (size_t i = 0; i < 2; ++i) {
    const bool is_list = i < call.arguments.size() && ObjectIn<List>(call.arguments[i]) != nullptr;
    std::optional<Attributes::Item> item = is_list ? IntegersIn(call.arguments[i]) : std::nullopt;
    if (is_list && !item) item = SizesIn(call.arguments[i], sizes);
    if (!item || !call.destinations.empty()) {
      Fail(SW_WRONG_TYPE, "a kernel needs a grid; call it with sw_kernel_dispatch");
    }
    attributes.items.push_back(*std::move(item));
  }
  const std::span<const Slot> arguments = call.arguments.subspan(2);
  if (Trace::Current() != nullptr) {
    Record(call.queue, arguments, std::move(attributes), std::move(sizes));
    return {};
  }
  for (const View* size : sizes) CheckConcrete(*size);
  Run(call.queue, arguments,
      {std::get<Dims>(attributes.items[0]), std::get<Dims>(attributes.items[1])});
  return {};
}

void UserKernel::CheckAndBuild(Graph& graph, std::span<const Operand> arguments,
                               const Grid& grid) const {
  CheckGrid(grid, graph.device());
  Build(graph, arguments, grid);
}

// The faults that a run reports have the kernel's name already.
void UserKernel::Run(const Queue* queue, std::span<const Slot> arguments, const Grid& grid) {
  const Signature signature = Named(name(), [&] { return Signature(queue, arguments, grid); });
  Device& device = signature.device.Resolve();
  const auto make_plan = [&](const DeviceTraits& traits) {
    Graph graph(traits, static_cast<int>(signature.floats.size()));
    const std::vector<Tensor> externals = AddExternals(graph, signature.arrays, signature.aliases);
    CheckAndBuild(graph, ToOperands(arguments, externals), grid);
    return MakeRef<Plan>(device, graph, externals, std::vector<Operand>());
  };
  const auto fit_plan = [&] { return WithFittingWorkgroups(device.traits(), make_plan); };
  plans_.GetOrMake<Plan>(signature.key.bytes(), [&] { return Named(name(), fit_plan); })
      ->Run(StreamFor(device, queue), signature.arrays, signature.floats, /*caller=*/"");
}

void UserKernel::Record(const Queue* queue, std::span<const Slot> arguments, Attributes attributes,
                        Views operands) {
  Named(name(), [&] {
    Trace& trace = *Trace::Current();
    if (queue != nullptr) trace.device().Require(queue->stream().device());
    if (trace.is_exporting() && is_host_code()) {
      Fail(SW_UNSUPPORTED, "a native kernel that is code of the host's cannot be exported; write ",
           "it in the kernel language");
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (View* view = ObjectIn<View>(arguments[i])) {
        attributes.items.emplace_back(Attributes::OperandIndex{static_cast<int>(operands.size())});
        operands.push_back(view);
      } else {
        attributes.items.emplace_back(NumberIn(arguments[i], i));
      }
    }
    trace.Record(launch_, std::move(attributes), operands, Ref<Object>::Retain(this));
  });
}

Operands UserKernel::BuildLaunch(const OpCall& call) const {
  std::vector<Operand> operands;
  for (const Argument& argument : call.arguments.subspan(2)) {
    operands.push_back(std::get<Operand>(argument));
  }
  Named(name(),
        [&] { CheckAndBuild(call.graph, operands, {call.get<Dims>(0), call.get<Dims>(1)}); });
  return Tensors();
}

}  // namespace sw
