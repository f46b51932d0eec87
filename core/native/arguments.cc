#include "core/native/arguments.h"

#include <cstring>

#include "absl/strings/str_join.h"
#include "core/device/device.h"

namespace sw::native {
namespace {

// As in "const float32* x".
std::string Declaration(const Parameter& parameter) {
  const bool is_const = parameter.is_buffer() && (parameter.access & SW_ACCESS_WRITE) == 0;
  const char* type = parameter.type.dtype == DType::kNone ? "void" : Name(parameter.type.dtype);
  return absl::StrCat(
      is_const ? "const " : "", parameter.kind == SW_ARGUMENT_LOCAL ? "local bytes" : type,
      parameter.is_buffer() ? "*" : "", parameter.name.empty() ? "" : " ", parameter.name);
}

void CheckCount(const Program& program, size_t count) {
  if (count == program.parameters.size()) return;
  const auto format = [](std::string* text, const Parameter& one) { *text += Declaration(one); };
  Fail(SW_WRONG_TYPE, "takes ", program.parameters.size(), " arguments (",
       absl::StrJoin(program.parameters, ", ", format), "), not ", count);
}

const Tensor& MatchBuffer(const Parameter& parameter, const Operand& operand) {
  const auto* tensor = std::get_if<Tensor>(&operand);
  if (tensor == nullptr) Fail(SW_WRONG_TYPE, "must be an array, not a number");
  const bool takes_pairs =
      parameter.element_bytes == static_cast<uint64_t>(ItemSize(tensor->dtype));
  // Only to read, since a bool must stay 0 or 1.
  const bool takes_bools =
      parameter.type.dtype == DType::kUint8 && (parameter.access & SW_ACCESS_WRITE) == 0;
  if (!parameter.type.Admits(tensor->dtype) && !(takes_bools && tensor->dtype == DType::kBool) &&
      !(takes_pairs && parameter.type.Admits(PartOf(tensor->dtype)))) {
    Fail(SW_WRONG_TYPE, "must be an array of ", parameter.type.Name(), ", not of ",
         Name(tensor->dtype));
  }
  if (tensor->read_only && (parameter.access & SW_ACCESS_WRITE) != 0) {
    Fail(SW_READ_ONLY, "is read-only, but the kernel does not declare it const or readonly");
  }
  return *tensor;
}

// Sets its field of the constants, and returns the bits.
uint64_t MatchNumber(const Parameter& parameter, const Operand& operand, Arguments& arguments) {
  const auto* scalar = std::get_if<Scalar>(&operand);
  if (scalar == nullptr) Fail(SW_WRONG_TYPE, "must be a number, not an array");
  const NumberType type =
      parameter.kind == SW_ARGUMENT_LOCAL ? NumberType{DType::kUint64} : parameter.type;
  const auto encode = [&]<typename T>(const T& value) -> uint64_t {
    if constexpr (std::is_same_v<T, Complex> || std::is_same_v<T, RuntimeComplex>) {
      Fail(SW_WRONG_TYPE, "must be ", type.Name(), ", not complex");
    } else if constexpr (std::is_same_v<T, RuntimeFloat>) {
      arguments.floats.push_back({value, type.dtype, parameter.offset});
      return type.Encode(0.0);
    } else {
      return type.Encode(value);
    }
  };
  const uint64_t bits = std::visit(encode, *scalar);
  const auto constants = std::as_writable_bytes(std::span(arguments.constants));
  std::memcpy(&constants[parameter.offset], &bits, ItemSize(type.dtype));
  return bits;
}

uint64_t BytesOf(const Tensor& tensor) { return tensor.layout.count() * ItemSize(tensor.dtype); }

// What follows a uniform block would only count against the device's limit.
uint64_t BoundBytes(const BufferArgument& buffer) {
  const bool is_uniform = buffer.parameter.kind == SW_ARGUMENT_UNIFORM_BUFFER;
  return is_uniform && buffer.parameter.fixed_bytes > 0 ? buffer.parameter.fixed_bytes
                                                        : BytesOf(buffer.given);
}

const NativeTraits::Buffers& LimitsOf(const Parameter& parameter, const Device& device) {
  const NativeTraits& native = device.traits().native;
  return parameter.kind == SW_ARGUMENT_UNIFORM_BUFFER ? native.uniform : native.storage;
}

}  // namespace

Arguments MatchArguments(const Program& program, std::span<const Operand> operands,
                         const Device& device) {
  CheckCount(program, operands.size());
  Arguments arguments{.constants =
                          std::vector<uint64_t>(program.constant_bytes / sizeof(uint64_t))};
  const auto local_limit = static_cast<uint64_t>(device.traits().max_local_memory_bytes);
  uint64_t local_left = local_limit - program.local_memory_bytes;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Parameter& parameter = program.parameters[i];
    const std::string name =
        absl::StrCat("argument ", i, parameter.name.empty() ? "" : " ('" + parameter.name + "')");
    try {
      if (parameter.is_buffer()) {
        const Tensor& tensor = MatchBuffer(parameter, operands[i]);
        arguments.buffers.push_back({parameter, name, tensor, tensor});
        continue;
      }
      const uint64_t bits = MatchNumber(parameter, operands[i], arguments);
      if (parameter.kind != SW_ARGUMENT_LOCAL) continue;
      if (bits == 0 || bits > local_left) {
        Fail(SW_INVALID_ARGUMENT, "asks for ", bits, " bytes of local memory, but must be from 1 ",
             "to the ", local_left, " that are left on ", device.name());
      }
      local_left -= bits;
    } catch (const Error& error) {
      Fail(error.code(), name, " ", error.what());
    }
  }
  return arguments;
}

void CheckSize(const BufferArgument& buffer, const Device& device) {
  const Parameter& parameter = buffer.parameter;
  const Tensor& tensor = buffer.given;
  const uint64_t bytes = BytesOf(tensor);
  if (bytes == 0) Fail(SW_INVALID_ARGUMENT, buffer.name, " is empty, though the grid is not");
  if (bytes < parameter.fixed_bytes) {
    Fail(SW_INVALID_ARGUMENT, buffer.name, " has ", bytes, " bytes, but the kernel declares ",
         parameter.fixed_bytes);
  }
  const int64_t limit = LimitsOf(parameter, device).max_binding_bytes;
  if (std::cmp_greater(BoundBytes(buffer), limit)) {
    Fail(SW_UNSUPPORTED, buffer.name, " has ", BoundBytes(buffer), " bytes, but ", device.name(),
         " binds at most ", limit);
  }
  const uint64_t row_bytes =
      tensor.shape().empty() ? 0 : tensor.shape().back() * ItemSize(tensor.dtype);
  if (parameter.padded_bytes != 0 && parameter.type.dtype != DType::kNone &&
      row_bytes != parameter.padded_bytes) {
    Fail(SW_INVALID_ARGUMENT, buffer.name, " has the shape ", ToString(tensor.shape()),
         ", but the kernel pads each element to ", parameter.padded_bytes,
         " bytes, so the last axis must have the extent ",
         parameter.padded_bytes / ItemSize(tensor.dtype));
  }
  if (parameter.element_bytes != 0 &&
      (bytes - parameter.fixed_bytes) % parameter.element_bytes != 0) {
    Fail(SW_INVALID_ARGUMENT, buffer.name, " has ", bytes, " bytes, so it ends within one of the ",
         "kernel's elements of ", parameter.element_bytes, " bytes");
  }
}

NativeLaunch::Window WindowOf(const BufferArgument& buffer, std::span<const Storage> storages,
                              const Device& device, std::string_view kernel) {
  const std::string name = absl::StrCat(kernel, ": ", buffer.name);
  const Tensor& given = buffer.given;
  if (!IsRowMajor(given.layout)) {
    Fail(SW_INVALID_ARGUMENT, name, " must be row-major and without gaps, but has the shape ",
         ToString(given.shape()), " with the strides ", ToString(given.layout.strides));
  }
  if (!storages[given.storage].is_aligned) {
    Fail(SW_INVALID_ARGUMENT, name, " is not aligned for ", Name(given.dtype), "; pass a copy");
  }
  return {.offset = static_cast<uint64_t>(buffer.bound.layout.offset * ItemSize(given.dtype)),
          .length = BoundBytes(buffer),
          .offset_alignment =
              static_cast<uint64_t>(LimitsOf(buffer.parameter, device).offset_alignment),
          .address_alignment = buffer.parameter.alignment,
          .name = name};
}

}  // namespace sw::native
