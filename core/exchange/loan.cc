#include "core/exchange/loan.h"

#include "core/base/ledger.h"
#include "core/base/object.h"
#include "core/base/platform.h"
#include "core/device/device.h"
#include "core/exchange/addressing.h"
#include "core/exchange/external_memory.h"

namespace sw {
namespace {

std::mutex& LoanMutex() {
  static std::mutex& mutex = NewForkSafeMutex();
  return mutex;
}

void* AsData(uint64_t value) {
  return reinterpret_cast<void*>(value);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

std::optional<Loan::Found> Loan::Find(const DLTensor& tensor, uint64_t lead, uint64_t size) {
  const DLDeviceType type = tensor.device.device_type;
  const auto data = reinterpret_cast<uintptr_t>(tensor.data);
  const bool is_address = HasDeviceAddresses(type);
  const std::scoped_lock lock(LoanMutex());
  const auto end = All().upper_bound({type, is_address ? data + tensor.byte_offset : data});
  if (end == All().begin()) return std::nullopt;
  const auto& [key, loan] = *std::prev(end);
  Buffer& buffer = loan->view_->buffer();
  const uint64_t byte_offset = data + tensor.byte_offset - key.second;
  const bool is_within = is_address ? byte_offset < buffer.size() : data == key.second;
  if (key.first != type || !is_within) return std::nullopt;
  const auto is_read_only = [](const auto& entry) { return entry.second->view_->read_only(); };
  // Nothing shows which loan a consumer has taken an address from.
  const Extent extent = buffer.ExtentOf(byte_offset - lead, size);
  const auto may_be_of_read_only = [&](const auto& entry) {
    return is_address && is_read_only(entry) && entry.second->view_->extent().Overlaps(extent);
  };
  const auto begin = All().lower_bound(key);
  return Found{
      Ref<Buffer>::Retain(&buffer), byte_offset,
      std::all_of(begin, end, is_read_only) || std::any_of(begin, end, may_be_of_read_only)};
}

// The offset is folded into an address, since older consumers ignore it.
Loan::Loan(Ref<View> view, DLDeviceType type, int64_t stream)
    : view_(std::move(view)), stream_(stream) {
  Buffer& buffer = view_->buffer();
  if (HasOurHandles(type)) {
    if (MayValidate()) validation::NoteLent(buffer);
    data_ = ToHandle<sw_buffer>(&buffer);
    byte_offset_ = view_->byte_offset();
    Enlist(type, reinterpret_cast<uintptr_t>(data_));
  } else if (view_->layout().count() == 0) {
    data_ = nullptr;
  } else if (type == kDLOpenCL) {
    data_ = AsData(buffer.NativeHandle("cl_mem"));
    byte_offset_ = buffer.NativeHandle("offset") + view_->byte_offset();
  } else if (HasDeviceAddresses(type)) {
    data_ = AsData(LendAddress(type) + view_->byte_offset());
  } else {
    host_ = HostAccess(buffer.allocation());
    data_ = host_.address() + view_->byte_offset();
  }
  buffer.AddSharers(1);
}

Loan::~Loan() {
  view_->buffer().AddSharers(-1);
  if (foreign_work_ != nullptr) {
    stream_ == SW_DLPACK_NO_STREAM ? foreign_work_->Close() : foreign_work_->NoteWork();
  }
  if (!entry_) return;
  const std::scoped_lock lock(LoanMutex());
  All().erase(*entry_);
}

uint64_t Loan::LendAddress(DLDeviceType type) {
  Allocation& memory = view_->buffer().allocation();
  uint64_t address = 0;
  if (ExchangesAddresses(memory.device())) {
    address = AddressOf(memory);
    if (stream_ != memory.device().traits().dlpack_stream) foreign_work_ = &ForeignWork::Of(memory);
  } else {
    ExternalMemory& external = ExternalMemory::Of(memory);
    address = external.address();
    foreign_work_ = &external;
  }
  // A tensor that begins in imported memory may reach beyond it, so that is imported anew.
  if (!memory.is_foreign()) Enlist(type, address);
  if (stream_ == SW_DLPACK_NO_STREAM) foreign_work_->Open();
  return address;
}

Loan::List& Loan::All() {
  static auto* const all = new List();
  return *all;
}

void Loan::Enlist(DLDeviceType type, uintptr_t buffer) {
  const std::scoped_lock lock(LoanMutex());
  entry_ = All().emplace(std::pair(type, buffer), this);
}

}  // namespace sw
