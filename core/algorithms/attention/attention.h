// Scaled dot-product attention: softmax(scale * q k^T + mask) v.
//
// As in FlashAttention, a block of queries meets the keys a block at a time, and keeps a running
// maximum and sum for each query, so the scores are never stored. Where there are too few blocks of
// queries to fill the device, the keys are cut into chunks whose results are combined afterwards.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// A group of heads of the queries shares one head of the keys and values. A "row" is a position and
// a member of the group. No extent is 0, and q, k and v have one float dtype.
struct Attention {
  Tensor q;  // (batch, heads, positions, group, features)
  Tensor k;  // (batch, heads, keys, features)
  Tensor v;  // (batch, heads, keys, features of its own)
  // (batch, heads, positions, group, keys): whether a key is seen, or what is added to its score.
  // Adding minus infinity hides it too. A query that sees no key gives zeros.
  std::optional<Tensor> mask;
  bool is_causal;  // whether position i sees only the keys up to i
  double scale;

  int64_t matrices() const { return q.shape()[0] * q.shape()[1]; }
  int64_t group() const { return q.shape()[3]; }
  int64_t rows() const { return q.shape()[2] * group(); }
  int64_t keys() const { return k.shape()[2]; }
};

// The result has this layout, whose shape is that of q but for the features of v.
Tensor Attend(Graph& graph, Attention attention, const Layout& dense_layout);

}  // namespace sw
