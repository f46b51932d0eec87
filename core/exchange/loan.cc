#include "core/exchange/loan.h"

#include "core/base/ledger.h"
#include "core/base/object.h"
#include "core/base/platform.h"
#include "core/exchange/cuda_mapping.h"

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
  const std::scoped_lock lock(LoanMutex());
  const auto end = All().upper_bound({type, type == kDLCUDA ? data + tensor.byte_offset : data});
  if (end == All().begin()) return std::nullopt;
  const auto& [key, loan] = *std::prev(end);
  Buffer& buffer = loan->view_->buffer();
  const uint64_t byte_offset = data + tensor.byte_offset - key.second;
  const bool is_within = type == kDLCUDA ? byte_offset < buffer.size() : data == key.second;
  if (key.first != type || !is_within) return std::nullopt;
  const auto is_read_only = [](const auto& entry) { return entry.second->view_->read_only(); };
  // Nothing shows which loan a CUDA consumer has made its tensor from.
  const Extent extent = buffer.ExtentOf(byte_offset - lead, size);
  const auto may_be_of_read_only = [&](const auto& entry) {
    return type == kDLCUDA && is_read_only(entry) && entry.second->view_->extent().Overlaps(extent);
  };
  const auto begin = All().lower_bound(key);
  return Found{
      Ref<Buffer>::Retain(&buffer), byte_offset,
      std::all_of(begin, end, is_read_only) || std::any_of(begin, end, may_be_of_read_only)};
}

// The offset is folded into an address, since older consumers ignore it.
Loan::Loan(Ref<View> view, DLDeviceType type) : view_(std::move(view)) {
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
  } else if (type == kDLCUDA) {
    mapping_ = &cuda::Mapping::Of(buffer.allocation());
    data_ = AsData(mapping_->address() + view_->byte_offset());
    Enlist(type, mapping_->address());
    mapping_->BeginLoan();
  } else {
    host_ = HostAccess(buffer.allocation());
    data_ = host_.address() + view_->byte_offset();
  }
  buffer.AddSharers(1);
}

Loan::~Loan() {
  view_->buffer().AddSharers(-1);
  if (mapping_ != nullptr) mapping_->EndLoan();
  if (!entry_) return;
  const std::scoped_lock lock(LoanMutex());
  All().erase(*entry_);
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
