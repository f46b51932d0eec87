// A user's kernel in the kernel language, which is lowered anew for each set of arguments.

#include "core/function/user_kernel.h"
#include "core/language/syntax/syntax.h"

namespace sw {
namespace {

class PortableKernel : public UserKernel {
 public:
  PortableKernel(std::string_view source, language::EntryPoint entry)
      : UserKernel(entry.definition->name), source_(source), entry_(std::move(entry)) {}

  std::optional<std::string_view> source() const override { return source_; }

 private:
  void Build(Graph& graph, std::span<const Operand> arguments, const Grid& grid) const override {
    language::AddLaunch(entry_, graph, arguments, grid);
  }

  const std::string source_;
  const language::EntryPoint entry_;
};

}  // namespace

Ref<UserKernel> MakePortableKernel(std::string_view source, std::optional<std::string_view> entry) {
  const auto module = std::make_shared<const language::Module>(language::Parse(source));
  const auto found = module->functions.find(entry.value_or(module->last_function));
  if (found == module->functions.end()) {
    Fail(SW_NOT_FOUND, "the source defines no function",
         entry ? absl::StrCat(" '", *entry, "'") : "");
  }
  return MakeRef<PortableKernel>(source,
                                 language::EntryPoint{module, &found->second, FindKernelOp});
}

}  // namespace sw
