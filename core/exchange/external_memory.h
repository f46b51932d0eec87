// One driver's memory at an address of another driver on the same GPU, its importer. That is how a
// Vulkan array is a CUDA tensor.
#pragma once

#include <memory>

#include "core/exchange/foreign_work.h"
#include "core/memory/view.h"

namespace sw {

class ExternalMemory : public ForeignWork {
 public:
  // Made once, and freed with the memory, which can be exported and whose device has an importer.
  static ExternalMemory& Of(Allocation& memory);

  explicit ExternalMemory(Allocation& memory);

  uint64_t address() const { return address_; }

 private:
  std::shared_ptr<Ref<Allocation>> block_;  // the importer's
  uint64_t address_ = 0;
};

// A new dense array on `device`, made by one copy on its importer, where `source` lies. The copy
// starts after the work of all streams there, and has ended on return.
Ref<View> CopyFromImporter(View& source, Device& device);

}  // namespace sw
