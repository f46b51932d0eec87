#include "core/compiler/targets/machine/llvm/compiler.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Scalar/GVN.h>

#include <memory>
#include <stdexcept>
#include <vector>

namespace sw::machine {
namespace {

// LLVM cannot clean up after an exception, so its state is not trusted again after one.
bool is_broken = false;

// LLVM would end the process if a handler of fatal errors returned.
[[noreturn]] void Throw(void* /*user_data*/, const char* reason, bool /*wants_diagnostics*/) {
  throw std::runtime_error(reason);
}

// Without a handler, LLVM prints.
void OnDiagnostic(const llvm::DiagnosticInfo* diagnostic, void* /*user_data*/) {
  if (diagnostic->getSeverity() == llvm::DS_Error) throw std::runtime_error("LLVM found an error");
}

// Each function names its own processor and features.
llvm::TargetMachine* MakeTargetMachine() {
  llvm::install_fatal_error_handler(Throw);
  llvm::install_bad_alloc_error_handler(Throw);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const llvm::Triple triple(LLVM_HOST_TRIPLE);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw std::runtime_error(error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return target->createTargetMachine(triple, "", "", options, llvm::Reloc::PIC_,
                                     llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default);
}

// The vectors are explicit already, so a few passes are enough: they put variables in registers,
// hoist what is invariant, and drop what is repeated or unused.
void AddOptimizations(llvm::legacy::PassManager& passes, const llvm::TargetMachine& machine) {
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes.add(llvm::createSROAPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.add(llvm::createLICMPass());
  passes.add(llvm::createDeadCodeEliminationPass());
}

// Scalar code also gains from the passes that are too slow for wide vectors: they unroll short
// loops, forward stores to loads, and turn branches that end alike into selects.
void AddScalarOptimizations(llvm::legacy::PassManager& passes) {
  passes.add(llvm::createLoopUnrollPass(/*OptLevel=*/2, /*OnlyWhenForced=*/false,
                                        /*ForgetAllSCEV=*/false, /*Threshold=*/-1, /*Count=*/-1,
                                        /*AllowPartial=*/0, /*Runtime=*/0, /*UpperBound=*/0,
                                        /*AllowPeeling=*/0));
  passes.add(llvm::createGVNPass());
  passes.add(llvm::createCFGSimplificationPass(
      llvm::SimplifyCFGOptions().sinkCommonInsts(true).hoistCommonInsts(true)));
}

// Lays an object file's sections out in one block, with the code first.
class Image : public llvm::RuntimeDyld::MemoryManager, public llvm::LegacyJITSymbolResolver {
 public:
  std::string_view bytes() const { return {reinterpret_cast<const char*>(pages_.data()), end_}; }

  bool needsToReserveAllocationSpace() override { return true; }
  void reserveAllocationSpace(uintptr_t code, llvm::Align /*code_alignment*/, uintptr_t constants,
                              llvm::Align /*constants_alignment*/, uintptr_t /*variables*/,
                              llvm::Align /*variables_alignment*/) override {
    end_ = code;
    pages_.resize(((code + constants) / sizeof(Page)) + 2);
  }
  uint8_t* allocateCodeSection(uintptr_t /*size*/, unsigned /*alignment*/, unsigned /*id*/,
                               llvm::StringRef /*name*/) override {
    return pages_.front().bytes.data();
  }
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned /*id*/,
                               llvm::StringRef /*name*/, bool is_read_only) override {
    const size_t start = llvm::alignTo(end_, std::max(alignment, 1U));
    end_ = start + size;
    if (!is_read_only || end_ > pages_.size() * sizeof(Page)) return nullptr;
    return reinterpret_cast<uint8_t*>(pages_.data()) + start;
  }
  void registerEHFrames(uint8_t* /*frames*/, uint64_t /*address*/, size_t /*size*/) override {}
  void deregisterEHFrames() override {}
  bool finalizeMemory(std::string* /*error*/) override { return false; }

  // An address from this process would be wrong in the next one that loads the image.
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string& /*name*/) override { return nullptr; }
  llvm::JITSymbol findSymbol(const std::string& /*name*/) override { return nullptr; }

 private:
  struct alignas(4096) Page {
    std::array<uint8_t, 4096> bytes;
  };

  std::vector<Page> pages_;
  size_t end_ = 0;
};

bool Link(llvm::StringRef object_code, std::string& out) {
  auto object = llvm::object::ObjectFile::createObjectFile({object_code, "kernel"});
  if (!object) {
    out = llvm::toString(object.takeError());
    return false;
  }
  Image image;
  llvm::RuntimeDyld linker(image, image);
  linker.loadObject(**object);
  if (!linker.hasError()) linker.resolveRelocations();
  out = linker.hasError() ? std::string_view(linker.getErrorString()) : image.bytes();
  return !linker.hasError();
}

bool CompileModule(llvm::Module& module, std::string& out) {
  static llvm::TargetMachine* const kMachine = MakeTargetMachine();
  if (llvm::raw_string_ostream faults(out); llvm::verifyModule(module, &faults)) return false;
  module.setTargetTriple(kMachine->getTargetTriple());
  module.setDataLayout(kMachine->createDataLayout());
  llvm::SmallString<0> object_code;
  llvm::raw_svector_ostream stream(object_code);
  // This is left alone if a pass throws, since it may then be in no state to be destroyed.
  auto* passes = new llvm::legacy::PassManager();
  AddOptimizations(*passes, *kMachine);
  if (module.begin()->hasFnAttribute(kHasScalarCode)) AddScalarOptimizations(*passes);
  kMachine->addPassesToEmitFile(*passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
  passes->run(module);
  delete passes;
  return Link(object_code, out);
}

bool ParseAndCompile(const std::string& assembly, std::string& out) {
  // As with the passes, an exception must not destroy these.
  auto* context = new llvm::LLVMContext();
  context->setDiagnosticHandlerCallBack(OnDiagnostic);
  llvm::SMDiagnostic fault;
  llvm::Module* module = llvm::parseAssemblyString(assembly, fault, *context).release();
  if (module == nullptr) out = (fault.getMessage() + ": " + fault.getLineContents()).str();
  const bool succeeded = module != nullptr && CompileModule(*module, out);
  delete context;  // It owns the module.
  return succeeded;
}

bool Compile(std::string_view assembly, std::string& out) {
  out.clear();
  if (is_broken) {
    out = "LLVM has failed before";
    return false;
  }
  try {
    return ParseAndCompile(std::string(assembly), out);
  } catch (const std::exception& error) {
    is_broken = true;
    out = error.what();
    return false;
  }
}

}  // namespace
}  // namespace sw::machine

// The linker sends this library's calls of __cxa_atexit here. LLVM's static objects are thus never
// destroyed, and a process may exit while one of its threads is compiling.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" int __wrap___cxa_atexit(void (* /*handler*/)(void*), void* /*object*/, void* /*dso*/) {
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const sw::machine::Compiler sw_llvm_compiler = {
    STRIDEWISE_VERSION, sw::machine::Compile};
