#include "faulty_ops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

namespace {

using Index = std::vector<int64_t>;

struct Array {
  Array(const sw_offload_request& request, size_t place)
      : number(place),
        dtype(request.tensors[place]->dtype),
        shape(request.tensors[place]->shape,
              request.tensors[place]->shape + request.tensors[place]->rank),
        strides(request.tensors[place]->strides, request.tensors[place]->strides + shape.size()) {}

  template <typename Element = float>
  Element& At(const sw_host_dispatch& dispatch, const Index& index) const {
    auto* element = static_cast<Element*>(dispatch.bindings[number]);
    for (size_t axis = 0; axis < index.size(); ++axis) element += index[axis] * strides[axis];
    return *element;
  }

  size_t number;
  sw_dtype dtype;
  Index shape;
  Index strides;
};

void ForEachIndex(const Index& shape, const std::function<void(const Index&)>& visit,
                  Index index = {}) {
  if (index.size() == shape.size()) return visit(index);
  for (index.push_back(0); index.back() < shape[index.size() - 1]; ++index.back()) {
    ForEachIndex(shape, visit, index);
  }
}

// The same place in the batch, at another row and column.
Index InMatrix(Index index, int64_t row, int64_t column) {
  index.end()[-2] = row;
  index.back() = column;
  return index;
}

float AsFactor(float x) {
  constexpr uint32_t kBitsOfTf32 = 0xFFFFE000;
  return Has("tf32_products") ? std::bit_cast<float>(std::bit_cast<uint32_t>(x) & kBitsOfTf32) : x;
}

WholeOp Product(const sw_offload_request& request) {
  Array a(request, 0);
  if (Has("ignored_gaps") && a.strides.back() == 1) a.strides.end()[-2] = a.shape.back();
  return [a, b = Array(request, 1), c = Array(request, 2)](const sw_host_dispatch& d) {
    float& sum = *static_cast<float*>(d.bindings[3]);
    ForEachIndex(c.shape, [&](const Index& at) {
      sum = 0;
      for (int64_t k = 0; k < a.shape.back(); ++k) {
        sum +=
            AsFactor(a.At(d, InMatrix(at, at.end()[-2], k))) * b.At(d, InMatrix(at, k, at.back()));
      }
      c.At(d, at) = sum;
    });
    if (Has("overrun_workspace")) static_cast<float*>(d.bindings[3])[1] = 0;
    if (Has("overwritten_input")) a.At(d, {}) = 0;
  };
}

WholeOp Convolution(const sw_offload_request& request) {
  auto slides = *static_cast<const sw_offload_convolution*>(request.parameters);
  if (Has("ignored_dilation")) std::ranges::fill(slides.dilations, 1);
  return [slides, x = Array(request, 0), w = Array(request, 1),
          y = Array(request, 2)](const sw_host_dispatch& d) {
    ForEachIndex(y.shape, [&](const Index& at) {
      const int64_t group = at[1] / (y.shape[1] / slides.groups);
      double sum = 0;
      const auto add = [&](const Index& tap) {
        Index from = {at[0], (group * w.shape[1]) + tap[1]};
        for (size_t i = 0; i + 2 < at.size(); ++i) {
          from.push_back((at[i + 2] * slides.strides[i]) + (tap[i + 2] * slides.dilations[i]) -
                         slides.padding[i]);
          if (from.back() < 0 || from.back() >= x.shape[i + 2]) return;
        }
        sum += x.At(d, from) * w.At(d, tap);
      };
      ForEachIndex(w.shape, add, {at[1]});
      y.At(d, at) = static_cast<float>(sum);
    });
  };
}

WholeOp Attention(const sw_offload_request& request) {
  const bool is_causal =
      static_cast<const sw_offload_attention*>(request.parameters)->is_causal != 0;
  const bool has_mask = request.tensor_count == 5;
  return [=, q = Array(request, 0), k = Array(request, 1), v = Array(request, 2),
          y = Array(request, 3),
          mask = Array(request, has_mask ? 4 : 0)](const sw_host_dispatch& d) {
    const double scale = Has("ignored_scale") ? 0.25 : *static_cast<const double*>(d.constants);
    const auto weight = [&](const Index& at, int64_t query, int64_t key) {
      const Index pair = InMatrix(at, query, key);
      if (is_causal && key > query) return 0.0;
      if (mask.dtype == SW_BOOL && mask.At<uint8_t>(d, pair) == 0) return 0.0;
      double score = 0;
      for (int64_t i = 0; i < q.shape.back(); ++i) {
        score += q.At(d, InMatrix(at, query, i)) * k.At(d, InMatrix(at, key, i));
      }
      return std::exp((scale * score) + (has_mask && mask.dtype != SW_BOOL ? mask.At(d, pair) : 0));
    };
    ForEachIndex({y.shape.begin(), y.shape.end() - 1}, [&](Index at) {
      const int64_t query = at.back();
      at.push_back(0);
      std::vector<double> weights(k.shape.end()[-2]);
      double total = std::numeric_limits<double>::min();
      for (int64_t key = 0; key < std::ssize(weights); ++key)
        total += weights[key] = weight(at, query, key);
      for (; at.back() < y.shape.back(); ++at.back()) {
        double sum = 0;
        for (int64_t key = 0; key < std::ssize(weights); ++key) {
          sum += weights[key] * v.At(d, InMatrix(at, key, at.back()));
        }
        y.At(d, at) = static_cast<float>(sum / total);
      }
    });
  };
}

}  // namespace

WholeOp TakeOp(const sw_offload_request& request) {
  const auto is_known = [](const sw_offload_tensor* x) {
    return x->dtype == SW_FLOAT32 || x->dtype == SW_BOOL;
  };
  if ((request.flags & SW_OFFLOAD_FLAG_ALWAYS) == 0 ||
      !std::ranges::all_of(std::span(request.tensors, request.tensor_count), is_known)) {
    return nullptr;
  }
  const std::string_view name = request.name;
  if (name == SW_OFFLOAD_MATMUL) return Product(request);
  if (name == SW_OFFLOAD_CONVOLUTION) return Convolution(request);
  return name == SW_OFFLOAD_ATTENTION ? Attention(request) : nullptr;
}
