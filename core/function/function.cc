#include "core/function/function.h"

#include "core/base/error.h"

namespace sw {

View* Call::destination(size_t index) const {
  if (index >= destinations.size() || KindOf(destinations[index]) == SW_KIND_NULL) return nullptr;
  View* view = ObjectIn<View>(destinations[index]);
  if (view == nullptr) {
    Fail(SW_WRONG_TYPE, "destination ", index, " is ", DescribeKind(KindOf(destinations[index])),
         ", not a view");
  }
  return view;
}

Results Function::Invoke(const Call& call) {
  try {
    return Dispatch(call);
  } catch (const Error& error) {
    // A kernel's errors have its name already.
    if (op() == nullptr && std::string_view(error.what()).starts_with(absl::StrCat(name(), ": "))) {
      throw;
    }
    Fail(error.code(), name(), ": ", error.what());
  }
}

std::vector<KernelText> Function::Explain(const Call& /*call*/) {
  Fail(SW_WRONG_TYPE, name(), " is not a fused function; call it within one to see its kernels");
}

}  // namespace sw
