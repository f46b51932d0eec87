#include "python/bindings/native.h"

#include "python/bindings/list.h"

namespace sw::python {
namespace {

void AppendConstant(sw_list* list, nb::handle item) {
  if (nb::isinstance<nb::str>(item)) {
    Check(sw_list_set_string(list, SW_APPEND, ToUtf8(item)));
  } else if (!SetNumber(list, SW_APPEND, item)) {
    Raise(PyExc_TypeError, "the constants must map names or numbers to numbers; found %R",
          item.ptr());
  }
}

Handle<sw_list> ToConstants(nb::handle constants) {
  Handle<sw_list> list;
  Check(sw_list_create(list.out()));
  for (const auto [key, value] : nb::cast<nb::dict>(constants)) {
    AppendConstant(list.get(), key);
    AppendConstant(list.get(), value);
  }
  return list;
}

}  // namespace

Handle<sw_function> CreateNativeKernel(const nb::dict& fields) {
  const auto text = [&](const char* key) {
    return fields.contains(key) ? ToUtf8(fields[key]) : nullptr;
  };
  sw_native_kernel_source source{.struct_size = sizeof source,
                                 .entry = text("entry"),
                                 .opencl_c = text("opencl_c"),
                                 .library = text("library"),
                                 .signature = text("signature"),
                                 .ptx = text("ptx")};
  if (fields.contains("cubin")) {
    const auto bytes = nb::cast<nb::bytes>(fields["cubin"]);
    source.cubin = bytes.data();
    source.cubin_size = bytes.size();
  }
  std::vector<sw_spirv_module> modules;
  if (fields.contains("spirv")) {
    for (const nb::handle module : nb::object(fields["spirv"])) {
      const auto bytes = nb::cast<nb::bytes>(module);
      modules.push_back({bytes.data(), bytes.size()});
    }
    source.modules = modules.data();
    source.module_count = std::ssize(modules);
  }
  Handle<sw_list> constants;
  if (fields.contains("constants")) constants = ToConstants(fields["constants"]);
  source.constants = constants.get();
  if (fields.contains("function")) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has only the address
    source.function = reinterpret_cast<sw_host_kernel>(nb::cast<uintptr_t>(fields["function"]));
  }
  Handle<sw_function> kernel;
  Check(WithoutGil([&] { return sw_kernel_create_native(&source, kernel.out()); }));
  return kernel;
}

}  // namespace sw::python
