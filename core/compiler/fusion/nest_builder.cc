#include "core/compiler/fusion/nest_builder.h"

#include <algorithm>

#include "core/base/numbering.h"

namespace sw {
namespace {

class NestBuilder {
 public:
  LoopNest Build(std::span<const Instance> instances) && {
    const Node& root = *instances.front().node;
    nest_.extents = root.shape;
    nest_.terms.reserve((2 * instances.size()) + 1);
    for (size_t i = instances.size(); i-- > 0;) Add(instances[i]);
    std::ranges::reverse(nest_.stores);
    if (root.reduction) MakeReduction(root);
    return std::move(nest_);
  }

 private:
  void Add(const Instance& instance) {
    const Node& node = *instance.node;
    const Access target = instance.mapping.Locate(node.target);
    Store store{target, Compute(node, instance.mapping, target)};
    if (node.kind == Node::Kind::kScatter) {
      store.offset_term = Evaluate(node.inputs[1], instance.mapping);
      store.condition_term = Evaluate(node.inputs[2], instance.mapping);
    }
    KnownTerm(target) = store.term;
    if (instance.is_stored) nest_.stores.push_back(std::move(store));
    nest_.cost += node.cost;
    nest_.NoteOps(std::array{std::string_view(node.op)});
  }

  int Compute(const Node& node, const Mapping& mapping, const Access& target) {
    const DType dtype = target.dtype;
    if (node.kind == Node::Kind::kIota) {
      // An iota is dense, so each element's value equals its index in the storage.
      const Access position{.offset = target.offset, .strides = target.strides};
      return AddCast(nest_.Add({Term::Kind::kPosition, dtype, position}), dtype);
    }
    if (node.kind == Node::Kind::kGather) {
      return nest_.Add({.kind = Term::Kind::kGather,
                        .dtype = dtype,
                        .access = mapping.Locate(std::get<Tensor>(node.inputs[1].source)),
                        .inputs = {Evaluate(node.inputs[0], mapping), -1, -1}});
    }
    if (node.function == nullptr) return Evaluate(node.inputs[0], mapping);
    Term term{.kind = Term::Kind::kApply, .dtype = dtype, .function = node.function, .op = node.op};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      term.inputs[i] = Evaluate(node.inputs[i], mapping);
    }
    return nest_.Add(std::move(term));
  }

  int AddCast(int term, DType dtype) {
    return nest_.Add({.kind = Term::Kind::kCast, .dtype = dtype, .inputs = {term, -1, -1}});
  }

  int Evaluate(const Input& input, const Mapping& mapping) {
    if (const auto* scalar = std::get_if<Scalar>(&input.source)) {
      return nest_.Add({.kind = Term::Kind::kScalar, .dtype = input.as, .scalar = *scalar});
    }
    const Access access = mapping.Locate(std::get<Tensor>(input.source));
    int& term = KnownTerm(access);
    if (term < 0) term = nest_.AddLoad(access);
    return access.dtype == input.as ? term : AddCast(term, input.as);
  }

  // The term that has the accessed element, or -1.
  int& KnownTerm(const Access& access) {
    const auto [number, is_new] = accesses_.Add(access);
    return is_new ? known_.emplace_back(-1) : known_[number];
  }

  void MakeReduction(const Node& node) {
    nest_.reduction = node.reduction;
    nest_.reduced_axes = node.reduced_axes;
    nest_.reduced_term = nest_.stores[0].term;
    Access position{.strides = Dims(node.shape.size())};
    for (size_t axis = node.shape.size(); axis-- > 0;) {
      if (!nest_.IsReduced(axis)) continue;
      position.strides[axis] = nest_.divisor;
      nest_.divisor *= node.shape[axis];
    }
    if (!node.reduction || !node.reduction->finds_position) return;
    nest_.position_term = nest_.Add({Term::Kind::kPosition, node.target.dtype, position});
    nest_.stores[0].term = nest_.position_term;
  }

  LoopNest nest_;
  Numbering<Access> accesses_;
  absl::InlinedVector<int, 16> known_;
};

}  // namespace

LoopNest BuildNest(std::span<const Instance> instances) { return NestBuilder().Build(instances); }

}  // namespace sw
