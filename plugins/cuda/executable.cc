#include "cuda/executable.h"

#include "common/source.h"
#include "cuda/cubin.h"
#include "cuda/memory.h"

namespace sw::cuda {
namespace {

// Of CUfunction_attribute.
constexpr int kMostThreads = 0;
constexpr int kSharedBytes = 1;

bool IsNative(const sw_executable_source& source) {
  return plugin::HasFormat(source, SW_FORMAT_NATIVE_PTX) ||
         plugin::HasFormat(source, SW_FORMAT_NATIVE_CUBIN);
}

std::string CubinOf(const ContextRef& context, const sw_executable_source& source) {
  const std::string_view code(static_cast<const char*>(source.code), source.code_size);
  const std::string_view given =
      plugin::HasFormat(source, SW_FORMAT_NATIVE_CUBIN) ? code : plugin::SavedBinary(source);
  return given.empty() ? CompilePtx(context, code) : CheckedCubin(given);
}

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : is_native_(IsNative(source)),
      binding_count_(source.binding_count),
      block_(std::to_array(source.workgroup_size)),
      arguments_(plugin::ListArguments(source, is_native_, SW_FORMAT_PTX)),
      module_(device.context()) {
  const Api& api = device.api();
  const InContext current(device.context());
  cubin_ = CubinOf(device.context(), source);
  SW_CUDA_CALL(api, cuModuleLoadData, module_.out(), cubin_.data());
  SW_CUDA_CALL(api, cuModuleGetFunction, &function_, module_.get(), source.entry_point);
  const auto attribute = [&](int number) {
    int value = 0;
    SW_CUDA_CALL(api, cuFuncGetAttribute, &value, number, function_);
    return static_cast<uint32_t>(value);
  };
  info_ = {.max_workgroup_size = attribute(kMostThreads),
           .local_memory_bytes = attribute(kSharedBytes)};
  if (is_native_) {
    CheckParameters(api);
  } else if (block_[0] * block_[1] * block_[2] > info_.max_workgroup_size) {
    throw Error(SW_UNSUPPORTED, "the kernel's registers allow workgroups of only " +
                                    std::to_string(info_.max_workgroup_size) + " work-items");
  }
}

Executable::Executable(const Device& device, std::unique_ptr<LibraryCall> call,
                       uint32_t tensor_count)
    : binding_count_(tensor_count), module_(device.context()), call_(std::move(call)) {}

std::unique_ptr<Executable> Executable::Offload(Device& device, const sw_offload_request& request,
                                                sw_offload_answer& answer) {
  std::unique_ptr<LibraryCall> call = device.libraries().Offload(request, &answer.library);
  if (!call) return nullptr;
  const size_t bytes = call->workspace_bytes;
  answer.workspace_bytes = bytes == 0 ? 0 : bytes + LibraryCall::kWorkspaceAlignment;
  return std::make_unique<Executable>(device, std::move(call), request.tensor_count);
}

void Executable::CallLibrary(const sw_dispatch_command& dispatch, Stream stream) const {
  const auto pointer = [&](size_t i, uint64_t alignment) {
    const sw_binding& binding = dispatch.bindings[i];
    const Address address = Memory::AddressOf(binding.memory, binding.offset);
    return reinterpret_cast<void*>((address + alignment - 1) / alignment * alignment);
  };
  std::vector<void*> tensors(binding_count_);
  for (size_t i = 0; i < tensors.size(); ++i) tensors[i] = pointer(i, 1);
  const bool has_workspace = call_->workspace_bytes > 0;
  call_->Run(tensors,
             has_workspace ? pointer(tensors.size(), LibraryCall::kWorkspaceAlignment) : nullptr,
             stream);
}

// A launch reads as many parameters as the code has, whatever the signature has said.
void Executable::CheckParameters(const Api& api) const {
  if (api.cuFuncGetParamInfo == nullptr) return;
  const auto sizes_in_text = [](const std::vector<size_t>& sizes) {
    std::string text;
    for (const size_t size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
    return "(" + text + ")";
  };
  std::vector<size_t> found;
  size_t offset = 0;
  size_t size = 0;
  while (api.cuFuncGetParamInfo(function_, found.size(), &offset, &size) == kSuccess) {
    found.push_back(size);
  }
  std::vector<size_t> declared;
  declared.reserve(arguments_.size());
  for (const auto& [kind, bytes] : arguments_) {
    declared.push_back(plugin::IsBuffer(kind) ? sizeof(Address) : bytes);
  }
  if (found != declared) {
    throw Error(SW_INVALID_ARGUMENT, "the kernel's parameters have " + sizes_in_text(found) +
                                         " bytes, but those of the signature " +
                                         sizes_in_text(declared));
  }
}

void Executable::Gather(const sw_dispatch_command& dispatch, Parameters& parameters) const {
  parameters.resize(arguments_.size());
  plugin::PassArguments(
      arguments_, dispatch,
      [&](uint32_t index, const sw_binding& binding) {
        parameters[index] = Memory::AddressOf(binding.memory, binding.offset);
      },
      [&](uint32_t index, size_t /*size*/, const uint64_t* word) {
        parameters[index] = word != nullptr ? *word : 0;
      });
}

KernelLaunch Executable::LaunchOf(std::span<const uint32_t, 3> grid, std::span<uint64_t> parameters,
                                  std::vector<void*>& pointers, const uint32_t* block) const {
  pointers.clear();
  for (uint64_t& parameter : parameters) pointers.push_back(&parameter);
  return {.function = function_,
          .grid = {grid[0], grid[1], grid[2]},
          .block = is_native_ ? std::array{block[0], block[1], block[2]} : block_,
          .parameters = pointers.data()};
}

}  // namespace sw::cuda
