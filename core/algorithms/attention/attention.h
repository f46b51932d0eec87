// Scaled dot-product attention: softmax(scale * q k^T + mask) v.
//
// As in FlashAttention, a block of queries meets the keys a block at a time, and keeps a running
// maximum and sum for each query, so the scores are never stored. Where there are too few blocks of
// queries to fill the device, the keys are cut into chunks whose results are combined afterwards.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// A group of heads of the queries shares one head of the keys and values. A "row" is a position and
// a member of the group. No extent is 0. The dtype of q is that of the result, and holds those of k
// and v.
//
// The batch has two axes, so that one of them can be broadcast, as for beams that share a cache.
struct Attention {
  static constexpr int kPositions = 3;  // the axis of the positions or the keys

  Tensor q;  // (batch, batch, heads, positions, group, features)
  Tensor k;  // (batch, batch, heads, keys, features)
  Tensor v;  // (batch, batch, heads, keys, features of its own)
  // (batch, batch, heads, positions, group, keys): whether a key is seen, or what is added to its
  // score. Adding minus infinity hides it too. A query that sees no key gives zeros.
  std::optional<Tensor> mask;
  bool is_causal;  // whether position i sees only the keys up to i
  Scalar scale;

  int64_t matrices() const { return ElementCount(DimSpan(q.shape()).first(kPositions)); }
  int64_t positions() const { return q.shape()[kPositions]; }
  int64_t group() const { return q.shape()[kPositions + 1]; }
  int64_t rows() const { return positions() * group(); }
  int64_t keys() const { return k.shape()[kPositions]; }
};

// The result has this layout, whose shape is that of q but for the features of v.
Tensor Attend(Graph& graph, Attention attention, const Layout& dense_layout);

}  // namespace sw
