// Our device memory at an address of CUDA's, through external memory.
//
// A consumer may start work on any stream while it has a loan, and may end the loan before that
// work has run. So from a loan's start until the first wait after the last loan's end, each use of
// the memory first waits for the whole of CUDA's context, and the pool neither reuses nor frees it.
#pragma once

#include <atomic>
#include <memory>

#include "core/exchange/cuda_api.h"
#include "core/exchange/cuda_gpu.h"
#include "core/memory/allocation.h"

namespace sw::cuda {

// False for imported memory, and for none.
bool CanExport(const Allocation& memory);

class Mapping : public Borrower {
 public:
  // Made once, and freed with the memory, which can be exported and whose device has a Gpu.
  static Mapping& Of(Allocation& memory);

  explicit Mapping(Allocation& memory);

  Address address() const { return address_; }

  // Neither calls CUDA, which a deleter may not be allowed to.
  void BeginLoan() { ++open_loans_; }
  void EndLoan();

  bool IsSettled() const override;
  void WaitForWork() override;

 private:
  class Block;

  Device& device_;
  Gpu& gpu_;
  std::shared_ptr<Block> block_;
  Address address_ = 0;
  std::atomic<int> open_loans_ = 0;
  RisingCount needed_wait_;  // the GPU's first wait after the loans that have ended
};

}  // namespace sw::cuda
