#include "abi/boundary.h"
#include "core/base/platform.h"
#include "core/native/native_kernel.h"

using namespace sw;
using namespace sw::abi;
using namespace sw::native;

namespace {

sw_native_kernel_source CheckedSource(const sw_native_kernel_source* source) {
  return ReadStruct(Required(source, "source"),
                    offsetof(sw_native_kernel_source, signature) + sizeof source->signature);
}

SpecConstant ToConstant(const Slot& key, const Slot& value) {
  SpecConstant constant;
  if (const auto* name = std::get_if<std::string>(&key)) {
    constant.key = *name;
  } else if (const auto* id = std::get_if<int64_t>(&key)) {
    constant.key = *id;
  } else {
    Fail(SW_WRONG_TYPE, "the key of a specialisation constant must be a string or an int64");
  }
  const auto set = [&]<typename T>(const T& number) {
    if constexpr (std::is_arithmetic_v<T>) {
      constant.value = number;
    } else {
      Fail(SW_WRONG_TYPE, "the value of a specialisation constant must be a real number");
    }
  };
  std::visit(set, value);
  return constant;
}

Ref<UserKernel> FromSpirv(const sw_native_kernel_source& source, std::optional<std::string> entry) {
  SpirvSource spirv{.entry = std::move(entry)};
  if (source.module_count < 1) Fail(SW_INVALID_ARGUMENT, "there is no SPIR-V module");
  for (const sw_spirv_module& module : std::span(source.modules, source.module_count)) {
    CheckData(module.data, module.size, "data");
    spirv.modules.emplace_back(static_cast<const char*>(module.data), module.size);
  }
  if (const List* list = GetOptional<List>(source.constants, "constants")) {
    if (list->size() % 2 != 0) Fail(SW_INVALID_ARGUMENT, "the last constant has no value");
    for (int64_t i = 0; i < list->size(); i += 2) {
      spirv.constants.push_back(ToConstant(list->At(i), list->At(i + 1)));
    }
  }
  return MakeSpirvKernel(spirv);
}

Ref<UserKernel> FromHost(const sw_native_kernel_source& source) {
  const std::string_view signature = RequiredText(source.signature, "signature");
  if (source.function != nullptr) {
    return MakeHostKernel(source.function, source.entry != nullptr ? source.entry : "host_kernel",
                          signature);
  }
  const std::string symbol(RequiredText(source.entry, "entry"));
  std::error_code ignored;
  void* address = LoadSymbol(std::filesystem::absolute(source.library, ignored), symbol.c_str());
  return MakeHostKernel(reinterpret_cast<sw_host_kernel>(address), symbol, signature);
}

Ref<UserKernel> FromPtxOrCubin(const sw_native_kernel_source& source) {
  const bool is_ptx = source.ptx != nullptr;
  std::string entry(RequiredText(source.entry, "entry"));
  return MakeDeclaredKernel(
      is_ptx ? SW_FORMAT_NATIVE_PTX : SW_FORMAT_NATIVE_CUBIN,
      is_ptx ? source.ptx : std::string(static_cast<const char*>(source.cubin), source.cubin_size),
      std::move(entry), RequiredText(source.signature, "signature"));
}

Ref<UserKernel> FromSource(const sw_native_kernel_source& source) {
  const auto given = std::to_array({source.modules != nullptr, source.opencl_c != nullptr,
                                    source.function != nullptr, source.library != nullptr,
                                    source.ptx != nullptr, source.cubin != nullptr});
  if (std::ranges::count(given, true) != 1) {
    Fail(SW_INVALID_ARGUMENT,
         "a native kernel is exactly one of SPIR-V modules, OpenCL C, PTX, a cubin, a function and "
         "a library");
  }
  if (source.constants != nullptr && source.modules == nullptr) {
    Fail(SW_INVALID_ARGUMENT, "only SPIR-V has specialisation constants");
  }
  if (source.function != nullptr || source.library != nullptr) return FromHost(source);
  if (source.ptx != nullptr || source.cubin != nullptr) return FromPtxOrCubin(source);
  if (source.signature != nullptr) {
    Fail(SW_INVALID_ARGUMENT, "only a host function has a signature, as do PTX and cubins");
  }
  std::optional<std::string> entry;
  if (source.entry != nullptr) entry = source.entry;
  return source.modules != nullptr ? FromSpirv(source, std::move(entry))
                                   : MakeOpenClKernel(source.opencl_c, std::move(entry));
}

}  // namespace

sw_status* sw_kernel_create_native(const sw_native_kernel_source* source,
                                   sw_function** out_kernel) {
  return Produce(out_kernel, [&] { return FromSource(CheckedSource(source)); });
}
