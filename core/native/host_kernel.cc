// Native kernels that are C functions, run by the CPU drivers.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/device/device.h"
#include "core/native/native_kernel.h"

namespace sw::native {
namespace {

constexpr size_t kMostParameters = 64;

// "[const] TYPE[*] [NAME]"
Parameter ParseParameter(std::string_view text) {
  std::vector<std::string> words = absl::StrSplit(absl::StrReplaceAll(text, {{"*", " * "}}),
                                                  absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  std::ranges::reverse(words);
  const auto take = [&](std::string_view word) {
    const bool is_next = !words.empty() && words.back() == word;
    if (is_next) words.pop_back();
    return is_next;
  };
  const bool is_const = take("const");
  if (words.empty()) Fail(SW_INVALID_ARGUMENT, "it has no type");
  const DType dtype = words.back() == "void" ? DType::kNone : ParseDType(words.back());
  words.pop_back();
  const bool is_pointer = take("*");
  if (words.size() > 1 || take("*") || take("const")) {
    Fail(SW_INVALID_ARGUMENT, "it is not of the form 'const float32* name'");
  }
  if (!is_pointer && !IsComputable(dtype)) {
    Fail(SW_INVALID_ARGUMENT, "a number must be bool, an integer, float32 or float64");
  }
  return {.name = words.empty() ? "" : words.back(),
          .kind = is_pointer ? SW_ARGUMENT_BUFFER : SW_ARGUMENT_VALUE,
          .type = {dtype},
          .access = is_const ? SW_ACCESS_READ : SW_ACCESS_READ | SW_ACCESS_WRITE};
}

Program ParseSignature(std::string_view signature) {
  Program program;
  for (const std::string_view text : absl::StrSplit(signature, ',')) {
    if (program.parameters.size() == kMostParameters) {
      Fail(SW_UNSUPPORTED, "a signature has at most ", kMostParameters, " parameters");
    }
    try {
      program.Append(ParseParameter(text));
    } catch (const Error& error) {
      Fail(SW_INVALID_ARGUMENT, "parameter ", program.parameters.size(), " of the signature, '",
           absl::StripAsciiWhitespace(text), "': ", error.what());
    }
  }
  return program;
}

struct Callee {
  sw_host_kernel function;
  Program program;
};

// The constants end as LaunchOnHost leaves them.
sw_code SW_CALL RunGroups(void* context, const sw_host_dispatch* dispatch, uint64_t first,
                          uint64_t count) {
  const Callee& callee = *static_cast<const Callee*>(context);
  // A copy, so that a function which writes to a number disturbs no other thread.
  std::array<uint64_t, kMostParameters> numbers;
  std::array<void*, kMostParameters> arguments;
  void* const* binding = dispatch->bindings;
  const auto* word = static_cast<const uint64_t*>(dispatch->constants);
  for (size_t i = 0; i < callee.program.parameters.size(); ++i) {
    const bool is_buffer = callee.program.parameters[i].is_buffer();
    if (!is_buffer) numbers[i] = *word++;
    arguments[i] = is_buffer ? *binding++ : &numbers[i];
  }
  const uint64_t items = word[0];
  const uint64_t size = word[1];
  callee.function(arguments.data(), static_cast<int64_t>(first * size),
                  static_cast<int64_t>(std::min((first + count) * size, items)));
  return SW_OK;
}

class HostKernel : public NativeKernel {
 public:
  HostKernel(std::string name, Callee callee)
      : NativeKernel(std::move(name)), callee_(std::make_shared<Callee>(std::move(callee))) {}

 private:
  bool is_host_code() const override { return true; }

  Ref<Compiled> Compile(Device& device, const Axes& /*workgroup*/) const override {
    RequireFormat(device, SW_FORMAT_HOST, "a host function");
    Ref<Compiled> compiled = MakeRef<Compiled>();
    const Program& program = compiled->program = callee_->program;
    const auto buffers = std::ranges::count_if(program.parameters, &Parameter::is_buffer);
    compiled->executable =
        HostExecutable(device, RunGroups, callee_, static_cast<uint32_t>(buffers),
                       program.constant_bytes + uint32_t{2 * sizeof(uint64_t)}, name());
    return compiled;
  }

  const std::shared_ptr<Callee> callee_;
};

}  // namespace

Ref<UserKernel> MakeHostKernel(sw_host_kernel function, std::string name,
                               std::string_view signature) {
  return MakeRef<HostKernel>(std::move(name), Callee{function, ParseSignature(signature)});
}

}  // namespace sw::native
