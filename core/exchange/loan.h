// A view that a consumer holds through DLPack. Loans on a GPU are listed, so that a tensor which
// comes back, even as a slice that another library has made, is known to be ours.
#pragma once

#include <dlpack/dlpack.h>

#include <map>
#include <optional>

#include "core/memory/view.h"

namespace sw {

class ForeignWork;

class Loan {
 public:
  struct Found {
    Ref<Buffer> buffer;
    uint64_t byte_offset;  // of the tensor's first element
    bool read_only;        // though a consumer may have dropped the flag
  };
  // The tensor's span has `size` bytes, of which `lead` come before its first element.
  static std::optional<Found> Find(const DLTensor& tensor, uint64_t lead, uint64_t size);

  // The view's memory can be shared with that type of device. `stream` is the consumer's, if the
  // view's own device orders it, and otherwise SW_DLPACK_NO_STREAM.
  Loan(Ref<View> view, DLDeviceType type, int64_t stream);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  const View& view() const { return *view_; }
  // As in a DLTensor.
  void* data() const { return data_; }
  uint64_t byte_offset() const { return byte_offset_; }

 private:
  // By the type of device, and the buffer's address or handle.
  using List = std::multimap<std::pair<int32_t, uintptr_t>, const Loan*>;

  static List& All();
  void Enlist(DLDeviceType type, uintptr_t buffer);
  uint64_t LendAddress(DLDeviceType type);

  const Ref<View> view_;
  const int64_t stream_;
  HostAccess host_;
  void* data_ = nullptr;
  uint64_t byte_offset_ = 0;
  ForeignWork* foreign_work_ = nullptr;  // unless the consumer is in order with our queues
  std::optional<List::iterator> entry_;
};

}  // namespace sw
