#include "core/compiler/fusion/nest_builder.h"

#include <algorithm>

#include "core/base/hash_tables.h"
#include "core/base/numbering.h"
#include "core/compiler/graph/conversion.h"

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
    if (root.reduction) MakeReduction(root, *root.reduction);
    return std::move(nest_);
  }

 private:
  void Add(const Instance& instance) {
    const Node& node = *instance.node;
    const Access target = instance.mapping.Locate(node.target);
    Store store{target, Compute(instance, target)};
    if (node.kind == Node::Kind::kScatter) {
      store.offset_term = Evaluate(node.inputs[1], instance);
      store.condition_term = Evaluate(node.inputs[2], instance);
    }
    KnownTerm(target, instance.domain) = store.term;
    if (instance.is_stored) nest_.stores.push_back(std::move(store));
    nest_.cost += node.cost;
    nest_.NoteOps(std::array{std::string_view(node.op)});
  }

  int Compute(const Instance& instance, const Access& target) {
    const Node& node = *instance.node;
    const DType dtype = target.dtype;
    if (node.kind == Node::Kind::kJoin) return SelectPiece(instance);
    if (node.kind == Node::Kind::kIota) {
      // An iota is dense, so each element's value equals its index in the storage.
      const Access position{.offset = target.offset, .strides = target.strides};
      return AddCast(nest_.Add({Term::Kind::kPosition, dtype, position}), dtype);
    }
    if (node.kind == Node::Kind::kGather) {
      return nest_.Add(
          {.kind = Term::Kind::kGather,
           .dtype = dtype,
           .access = instance.mapping.Locate(std::get<Tensor>(node.inputs[1].source)),
           .inputs = {Evaluate(node.inputs[0], instance), Guard(instance.domain), -1}});
    }
    if (node.function == nullptr) return Evaluate(node.inputs[0], instance);
    Term term{.kind = Term::Kind::kApply, .dtype = dtype, .function = node.function, .op = node.op};
    if (node.is_product()) {
      term.dtype = ComputedAs(node.inputs[0].as);
      term.op = "multiply";
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      term.inputs[i] = Evaluate(node.inputs[i], instance);
    }
    return nest_.Add(std::move(term));
  }

  int SelectPiece(const Instance& instance) {
    const Node& join = *instance.node;
    const DType dtype = join.target.dtype;
    const auto reads = ReadPieces(join, instance.mapping, instance.domain, nest_.extents);
    // Bounds on several loops can leave a domain empty without showing it.
    if (reads.empty())
      return nest_.Add({.kind = Term::Kind::kScalar, .dtype = dtype, .scalar = false});
    int value = -1;
    for (size_t i = reads.size(); i-- > 0;) {
      const int piece = Read(reads[i].access, reads[i].valid, dtype);
      value = value < 0 ? piece
                        : nest_.Add({.kind = Term::Kind::kSelect,
                                     .dtype = dtype,
                                     .inputs = {Guard(reads[i].chosen), piece, value}});
    }
    return value;
  }

  // The term that holds in the domain, or -1 if that is everywhere.
  int Guard(const Domain& domain) {
    int guard = -1;
    for (const Bound& bound : domain) {
      const auto [entry, is_new] = guards_.try_emplace({bound, guard});
      const auto kind = bound.is_upper ? Term::Kind::kUpperBound : Term::Kind::kLowerBound;
      if (is_new)
        entry->second = nest_.Add({.kind = kind,
                                   .dtype = DType::kBool,
                                   .access = bound.position,
                                   .inputs = {guard, -1, -1}});
      guard = entry->second;
    }
    return guard;
  }

  int AddCast(int term, DType dtype) {
    return nest_.Add({.kind = Term::Kind::kCast, .dtype = dtype, .inputs = {term, -1, -1}});
  }

  int Evaluate(const Input& input, const Instance& instance) {
    if (const auto* scalar = std::get_if<Scalar>(&input.source)) {
      return nest_.Add({.kind = Term::Kind::kScalar, .dtype = input.as, .scalar = *scalar});
    }
    const Access access = instance.mapping.Locate(std::get<Tensor>(input.source));
    return Read(access, WhereValid(access, instance.domain), input.as);
  }

  int Read(const Access& access, const Domain& domain, DType as) {
    int& term = KnownTerm(access, domain);
    if (term < 0 && domain.empty()) term = nest_.AddLoad(access);
    if (term < 0) {
      term = nest_.Add({.kind = Term::Kind::kGuardedLoad,
                        .dtype = access.dtype,
                        .access = access,
                        .inputs = {Guard(domain), -1, -1}});
    }
    return access.dtype == as ? term : AddCast(term, as);
  }

  // The term that has the accessed element within the domain, or -1.
  int& KnownTerm(const Access& access, const Domain& domain) {
    if (!domain.empty()) return guarded_.try_emplace({access, domain}, -1).first->second;
    const auto [number, is_new] = accesses_.Add(access);
    return is_new ? known_.emplace_back(-1) : known_[number];
  }

  void MakeReduction(const Node& node, Reduction reduction) {
    nest_.kind = node.is_product() ? LoopNest::Kind::kProduct : LoopNest::Kind::kReduction;
    nest_.reduced_axes = node.reduced_axes;
    Store& store = nest_.stores[0];
    Term term{.kind = Term::Kind::kReduce,
              .dtype = store.access.dtype,
              .inputs = {store.term, -1, -1},
              .reduction = reduction,
              .count = 1};
    Access position{.strides = Dims(node.shape.size())};
    for (size_t axis = node.shape.size(); axis-- > 0;) {
      if (!nest_.IsReduced(axis)) continue;
      position.strides[axis] = term.count;
      term.count *= node.shape[axis];
    }
    if (reduction.finds_position) {
      term.inputs[1] = nest_.Add({Term::Kind::kPosition, term.dtype, position});
    }
    store.term = nest_.Add(std::move(term));
  }

  LoopNest nest_;
  Numbering<Access> accesses_;
  absl::InlinedVector<int, 16> known_;
  HashMap<std::pair<Access, Domain>, int> guarded_;
  HashMap<std::pair<Bound, int>, int> guards_;  // by their last bound and the guard before it
};

}  // namespace

LoopNest BuildNest(std::span<const Instance> instances) { return NestBuilder().Build(instances); }

}  // namespace sw
