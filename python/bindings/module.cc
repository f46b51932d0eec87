// stridewise._core, the compiled part of the package.

#include "python/bindings/array.h"
#include "python/bindings/asarray.h"
#include "python/bindings/buffer.h"
#include "python/bindings/control.h"
#include "python/bindings/device.h"
#include "python/bindings/dlpack.h"
#include "python/bindings/dtype.h"
#include "python/bindings/file.h"
#include "python/bindings/fuse.h"
#include "python/bindings/kernel.h"
#include "python/bindings/list.h"
#include "python/bindings/ops.h"
#include "python/bindings/program.h"

namespace sw::python {
namespace {

void Bind(nb::module_& module) {
  // Arrays that are alive at exit are the program's business, and dtypes are meant to be.
  nb::set_leak_warnings(false);
  // Python does not promise to free its objects at exit, so what they hold then has not leaked.
  ConfigureDefault("validate_leaks", "0");

  // Classes and functions take their __module__ from this, and users know them by the package.
  const nb::object name = module.attr("__name__");
  module.attr("__name__") = "stridewise";

  module.attr("__version__") = sw_version();
  InstallInterruptCheck();
  BindDType(module);
  BindDevice(module);
  ArrayClass array = BindArray(module);
  BindDLPack(module, array);
  BindAsArray(module);
  BindBuffer(module);
  BindList(module);
  BindFile(module);
  BindFuse(module);
  BindControl(module);
  BindKernel(module);
  BindOps(module);
  BindProgram(module);

  module.attr("__name__") = name;
}

}  // namespace
}  // namespace sw::python

NB_MODULE(_core, module) { sw::python::Bind(module); }
