#include "ops/attention.h"

#include <ATen/ops/_scaled_dot_product_cudnn_attention.h>
#include <ATen/ops/_scaled_dot_product_cudnn_attention_backward.h>
#include <ATen/ops/_scaled_dot_product_efficient_attention.h>
#include <ATen/ops/_scaled_dot_product_efficient_attention_backward.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward.h>
#include <ATen/ops/cat.h>

#include "ops/autograd.h"
#include "ops/replay.h"

namespace reelflow::ops {
namespace {

using at::Tensor;

// One run, as [segments, heads, tokens, head width] views.
struct Qkv {
  Tensor q;
  Tensor k;
  Tensor v;
};

bool suits_cudnn(const Qkv& in) {
  return in.q.scalar_type() == at::kBFloat16 && in.q.size(3) <= 128 && in.q.size(2) > 1 && in.k.size(2) > 1;
}

// The output, the log-sum-exp, and on a GPU the dropout state that the backward pass wants back.
Tensors library_forward(const Qkv& in) {
  if (in.q.is_cpu()) {
    const auto [out, sums] = at::_scaled_dot_product_flash_attention_for_cpu(in.q, in.k, in.v);
    return {out, sums};
  }
  if (suits_cudnn(in)) {
    const auto all =
        at::_scaled_dot_product_cudnn_attention(in.q, in.k, in.v, {}, /*compute_log_sumexp=*/true);
    return {std::get<0>(all), std::get<1>(all), std::get<6>(all), std::get<7>(all)};
  }
  const auto [out, sums, seed, offset] =
      at::_scaled_dot_product_efficient_attention(in.q, in.k, in.v, {}, /*compute_log_sumexp=*/true);
  return {out, sums, seed, offset};
}

Qkv library_backward(const Tensor& grad, const Qkv& in, const Tensors& saved) {
  const auto gradients = [](const auto& all) {
    return Qkv{std::get<0>(all), std::get<1>(all), std::get<2>(all)};
  };
  if (in.q.is_cpu()) {
    return gradients(at::_scaled_dot_product_flash_attention_for_cpu_backward(grad, in.q, in.k, in.v,
                                                                              saved[0], saved[1], 0, false));
  }
  if (suits_cudnn(in)) {
    return gradients(at::_scaled_dot_product_cudnn_attention_backward(
        grad, in.q, in.k, in.v, saved[0], saved[1], saved[2], saved[3], {}, {}, {}, in.q.size(2),
        in.k.size(2), 0, false));
  }
  return gradients(at::_scaled_dot_product_efficient_attention_backward(
      grad, in.q, in.k, in.v, {}, saved[0], saved[1], saved[2], saved[3], 0, {true, true, true, false}));
}

Tensor to_heads(const Tensor& packed, int64_t segments, int64_t heads) {
  return packed.view({segments, packed.size(0) / segments, heads, packed.size(1) / heads}).transpose(1, 2);
}

Tensor to_packed(const Tensor& by_head) {
  return by_head.transpose(1, 2).reshape({by_head.size(0) * by_head.size(2), -1});
}

Tensor attend_run(const Tensor& q, const Tensor& k, const Tensor& v, int64_t segments, int64_t heads) {
  const auto split = [=](const Tensor& packed) { return to_heads(packed, segments, heads); };
  const Qkv in = {split(q.detach()), split(k.detach()), split(v.detach())};
  const Tensors saved = Replay::keep([&] { return library_forward(in); });
  return differentiable([&] { return to_packed(saved[0]); }, {q, k, v},
                        [=](const Tensor& grad) {
                          const Qkv of = library_backward(split(grad.contiguous()), in, saved);
                          return Tensors{to_packed(of.q), to_packed(of.k), to_packed(of.v)};
                        });
}

}  // namespace

void AttentionPattern::add_segment(int64_t queries, int64_t keys) {
  if (runs_.empty() || runs_.back().queries != queries || runs_.back().keys != keys) {
    runs_.push_back({0, queries, keys});
  }
  ++runs_.back().segments;
}

Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values, int64_t heads,
              const AttentionPattern& pattern) {
  const auto& runs = pattern.runs();
  if (runs.size() == 1) return attend_run(queries, keys, values, runs[0].segments, heads);

  std::vector<int64_t> query_counts;
  std::vector<int64_t> key_counts;
  for (const auto& run : runs) {
    query_counts.push_back(run.segments * run.queries);
    key_counts.push_back(run.segments * run.keys);
  }
  const Tensors q = queries.split_with_sizes(query_counts);
  const Tensors k = keys.split_with_sizes(key_counts);
  const Tensors v = values.split_with_sizes(key_counts);
  Tensors outputs;
  outputs.reserve(runs.size());
  for (size_t i = 0; i < runs.size(); ++i)
    outputs.push_back(attend_run(q[i], k[i], v[i], runs[i].segments, heads));
  return at::cat(outputs);
}

}  // namespace reelflow::ops
