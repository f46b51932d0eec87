#include "core/algorithms/library_kernels.h"

#include "core/language/syntax/syntax.h"

namespace sw {

KernelLibrary::KernelLibrary(std::string_view source)
    : module_(std::make_shared<const language::Module>(language::Parse(source))) {}

void KernelLibrary::Launch(Graph& graph, FindElementwiseOp find_op, std::string_view name,
                           std::initializer_list<Operand> arguments, const Grid& grid) const {
  const auto found = module_->functions.find(name);
  if (found == module_->functions.end()) Fail(SW_INTERNAL, "there is no kernel '", name, "'");
  if (ElementCount(grid.items) == 0) return;
  language::AddLaunch({module_, &found->second, find_op, /*is_library=*/true}, graph,
                      {arguments.begin(), arguments.size()}, grid);
}

}  // namespace sw
