#include "stridewise/program.h"

#include "abi/boundary.h"
#include "core/device/device.h"
#include "core/function/exported.h"

using namespace sw;
using namespace sw::abi;

namespace {

const ExportedFunction& GetProgram(const sw_function* handle) {
  const auto& function = Get<Function>(handle, "program");
  const auto* program = dynamic_cast<const ExportedFunction*>(&function);
  if (program == nullptr) Fail(SW_WRONG_TYPE, function.name(), " is not an exported program");
  return *program;
}

}  // namespace

sw_status* sw_program_export(const char* name, sw_function_body body, void* user_data,
                             sw_device* device, const sw_list* parameters,
                             sw_function** out_program) {
  return Produce(out_program, [&] {
    Required(body, "body");
    const auto call_body = [&](Trace& /*trace*/, std::span<const Slot> arguments) {
      return CallBody(body, user_data, arguments)->slots();
    };
    return MakeRef<ExportedFunction>(
        std::string(RequiredText(name, "name")), GetDeviceOrDefault(device),
        program::SpecsIn(Get<List>(parameters, "parameters")), call_body);
  });
}

sw_status* sw_program_signature(const sw_function* program, sw_list** out_parameters,
                                sw_list** out_results) {
  return Guard([&] {
    Required(out_parameters, "out_parameters") = nullptr;
    Required(out_results, "out_results") = nullptr;
    Ref<List> parameters = program::ToList(GetProgram(program).parameters());
    Ref<List> results = program::ToList(GetProgram(program).results());
    *out_parameters = Give<sw_list>(std::move(parameters));
    *out_results = Give<sw_list>(std::move(results));
  });
}

sw_status* sw_program_structure(const sw_function* program, const char** out_structure) {
  return Answer(out_structure, [&] { return GetProgram(program).structure().c_str(); });
}

sw_status* sw_view_shape(sw_view* view, sw_list** out_shape) {
  return Produce(out_shape, [&] {
    auto& source = Get<View>(view, "view");
    const Dims& known = source.layout().shape;
    std::vector<Slot> extents(known.begin(), known.end());
    if (HasUnknownExtent(known)) {
      if (Trace::Innermost() == nullptr) CheckConcrete(source);
      extents = Trace::Innermost()->ShapeOf(source);
    }
    Ref<List> shape = MakeRef<List>();
    for (Slot& extent : extents) shape->Append(std::move(extent));
    return shape;
  });
}
