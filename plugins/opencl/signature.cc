#include "opencl/signature.h"

#include <array>
#include <string_view>

namespace sw::opencl {
namespace {

struct NamedType {
  std::string_view name;
  sw_dtype dtype;
};

constexpr auto kTypes = std::to_array<NamedType>({{"char", SW_INT8},
                                                  {"uchar", SW_UINT8},
                                                  {"short", SW_INT16},
                                                  {"ushort", SW_UINT16},
                                                  {"int", SW_INT32},
                                                  {"uint", SW_UINT32},
                                                  {"long", SW_INT64},
                                                  {"ulong", SW_UINT64},
                                                  {"half", SW_FLOAT16},
                                                  {"float", SW_FLOAT32},
                                                  {"double", SW_FLOAT64}});

// From a name such as "float4*". A struct or a typedef stays unknown.
void ReadType(std::string name, sw_native_argument& argument) {
  name.erase(name.find_last_not_of("* ") + 1);
  // Some compilers leave this as it was written.
  if (name.starts_with("unsigned ")) name.replace(0, name.find(' ') + 1, "u");
  for (const NamedType& type : kTypes) {
    for (const uint32_t lanes : {1, 2, 3, 4, 8, 16}) {
      if (name != std::string(type.name) + (lanes > 1 ? std::to_string(lanes) : "")) continue;
      argument.dtype = type.dtype;
      argument.lanes = lanes;
    }
  }
}

template <typename T>
T Info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info key) {
  T value{};
  Check(Cl().clGetKernelArgInfo(kernel, index, key, sizeof value, &value, nullptr),
        "clGetKernelArgInfo");
  return value;
}

std::string InfoText(cl_kernel kernel, cl_uint index, cl_kernel_arg_info key) {
  return GetText("clGetKernelArgInfo", Cl().clGetKernelArgInfo, kernel, index, key);
}

sw_native_argument ReadArgument(cl_kernel kernel, cl_uint index, const std::string& name) {
  const std::string type = InfoText(kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  const auto space =
      Info<cl_kernel_arg_address_qualifier>(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  sw_native_argument argument{.name = name.c_str(), .kind = SW_ARGUMENT_VALUE, .lanes = 1};
  ReadType(type, argument);
  if (!type.ends_with('*')) {
    if (argument.dtype != 0 && argument.lanes == 1) return argument;
    throw Error(SW_UNSUPPORTED, "the argument '" + name + "' has the type " + type +
                                    "; only pointers and scalars of built-in types can be passed");
  }
  const auto qualifiers =
      Info<cl_kernel_arg_type_qualifier>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  const bool is_const =
      space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  argument.kind = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? SW_ARGUMENT_LOCAL : SW_ARGUMENT_BUFFER;
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) argument.kind = SW_ARGUMENT_UNIFORM_BUFFER;
  argument.access = is_const ? SW_ACCESS_READ : SW_ACCESS_READ | SW_ACCESS_WRITE;
  return argument;
}

}  // namespace

Signature::Signature(cl_kernel kernel) {
  cl_uint count = 0;
  Check(Cl().clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
        "clGetKernelInfo");
  arguments_.reserve(count);
  for (cl_uint i = 0; i < count; ++i) {
    const std::string& name = names_.emplace_back(InfoText(kernel, i, CL_KERNEL_ARG_NAME));
    arguments_.push_back(ReadArgument(kernel, i, name));
  }
}

}  // namespace sw::opencl
