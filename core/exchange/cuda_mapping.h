// Our device memory at an address of CUDA's, through external memory.
//
// A consumer may start work on any stream while it has a loan, and may end the loan before that
// work has run. So from a loan's start until the first wait after the last loan's end, each use of
// the memory, by any array that the pool gives it to, first waits for the whole of CUDA's context.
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

  explicit Mapping(const Allocation& memory);
  ~Mapping() override;

  Address address() const { return address_; }

  // Neither calls CUDA, which a deleter may not be allowed to.
  void BeginLoan() { ++begun_; }
  void EndLoan() { ++ended_; }

  void WaitForWork() override;

 private:
  class Block;

  std::shared_ptr<Block> block_;
  Address address_ = 0;
  // Counts of loans.
  std::atomic<uint64_t> begun_ = 0;
  std::atomic<uint64_t> ended_ = 0;
  std::atomic<uint64_t> settled_ = 0;  // all of their work is known to have run
};

}  // namespace sw::cuda
