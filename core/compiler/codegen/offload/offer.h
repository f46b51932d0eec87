// Offers a whole op to the device's driver, as stridewise/offload.h describes. An offer adds
// temporaries to the graph but no node, so one that is declined leaves nothing in the plan.
//
//   Offer offer(graph, SW_OFFLOAD_LU, cost);
//   const Tensor packed = offer.Copy(x, column_major, SW_ACCESS_READ | SW_ACCESS_WRITE);
//   const Tensor pivots = offer.Result(DType::kInt32, layout);
//   if (!offer.IsTaken()) return std::nullopt;
//   offer.AddToGraph();
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compiler/codegen/dispatch.h"

namespace sw {

// Whether the driver takes any ops, and the setting "offload" lets it.
bool MayOffload(const DeviceTraits& device);

// Whether a driver may be given the tensor as it lies.
bool CanOffer(const Graph& graph, const Tensor& x);

inline uint64_t BytesOf(const Tensor& x) { return x.layout.count() * ItemSize(x.dtype); }

class Offer {
 public:
  // `cost` is as in Dispatch.
  Offer(Graph& graph, const char* name, double cost) : graph_(graph), name_(name), cost_(cost) {}

  // Each of these four adds the op's next tensor. For the first, CanOffer must hold.
  void Add(const Tensor& x, uint32_t access) { tensors_.push_back({x, access}); }
  // Takes a copy only if it must.
  void Read(const Tensor& x);
  // AddToGraph fills the copy.
  Tensor Copy(const Tensor& x, Layout dense_layout, uint32_t access);
  Tensor Result(DType dtype, Layout dense_layout);

  // The struct must have no padding.
  template <typename Parameters>
  void SetParameters(Parameters parameters) {
    static_assert(std::has_unique_object_representations_v<Parameters>);
    parameters.struct_size = sizeof parameters;
    parameters_.assign(reinterpret_cast<const char*>(&parameters), sizeof parameters);
  }
  void SetConstant(const Scalar& real) { constant_ = real; }
  // Notes a further kernel that would read and write the tensor if the op were taken.
  void NoteExtraPass(const Tensor& x) { extra_bytes_ += 2 * BytesOf(x); }

  // Asks the driver.
  bool IsTaken();
  // For an op that was taken: one of these, once.
  Dispatch MakeDispatch() const;
  void AddToGraph() const;

 private:
  struct Use {
    Tensor tensor;
    uint32_t access;
    std::optional<Tensor> source;  // of a copy
  };
  class Taken;

  uint64_t AlignmentOf(const Tensor& x) const;
  std::string Key(uint32_t flags) const;
  Ref<Taken> Ask(uint32_t flags) const;
  bool CanAfford(int64_t workspace_bytes) const;

  Graph& graph_;
  const char* name_;
  double cost_;
  std::vector<Use> tensors_;  // and last the workspace, once the driver has asked for one
  std::string parameters_;
  std::optional<Scalar> constant_;
  uint64_t extra_bytes_ = 0;
  std::string label_;
  std::function<Ref<Executable>(Device&)> load_;
};

}  // namespace sw
