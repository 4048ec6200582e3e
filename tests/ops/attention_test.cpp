#include "ops/attention.h"

#include <ATen/ops/cat.h>
#include <gtest/gtest.h>

#include <cmath>

#include "ops/autograd.h"
#include "ops/replay.h"
#include "support/tensors.h"

namespace reelflow::ops {
namespace {

using at::Tensor;

constexpr int64_t kHeads = 3;
const std::vector<int64_t> kQueries = {150, 150, 1, 77};
const std::vector<int64_t> kKeys = {33, 33, 1, 130};

Tensor plain_attention(const Tensor& q, const Tensor& k, const Tensor& v) {
  const auto by_head = [](const Tensor& x) { return x.view({x.size(0), kHeads, -1}).transpose(0, 1); };
  Tensors outputs;
  for (size_t i = 0; i < kQueries.size(); ++i) {
    const Tensor queries = by_head(q.split_with_sizes(kQueries)[i]);
    const Tensor scores =
        queries.matmul(by_head(k.split_with_sizes(kKeys)[i]).mT()).div(std::sqrt(queries.size(2)));
    outputs.push_back(
        scores.softmax(2).matmul(by_head(v.split_with_sizes(kKeys)[i])).transpose(0, 1).flatten(1));
  }
  return at::cat(outputs);
}

Tensor packed_attention(const Tensor& q, const Tensor& k, const Tensor& v) {
  AttentionPattern pattern;
  for (size_t i = 0; i < kQueries.size(); ++i) pattern.add_segment(kQueries[i], kKeys[i]);
  EXPECT_EQ(pattern.runs().size(), 3);
  return attend(q, k, v, kHeads, pattern);
}

// The output, and the gradients of the queries and of the keys and values, which share a matrix.
Tensors results(Tensor (*attention)(const Tensor&, const Tensor&, const Tensor&), const Placement& placement,
                int64_t head) {
  const auto input = [&](int64_t tokens, int64_t matrices, uint64_t seed) {
    return random_normal({tokens, matrices * kHeads * head}, seed).to(at::kBFloat16).to(placement.options());
  };
  const Tensor q = input(378, 1, 1).requires_grad_();
  const Tensor kv = input(197, 2, 2).requires_grad_();
  const Tensor output = attention(q, kv.chunk(2, 1)[0].contiguous(), kv.chunk(2, 1)[1]);
  backpropagate({output}, {input(378, 1, 3)});
  return {output, q.grad(), kv.grad()};
}

void expect_plain_results(c10::Device device) {
  for (const int64_t head : {24, 128}) {
    const Tensors exact = results(plain_attention, {at::kCPU, at::kDouble}, head);
    const Tensors plain_bf16 = results(plain_attention, {device, at::kBFloat16}, head);
    const Tensors fp32 = results(packed_attention, {device, at::kFloat}, head);
    const Tensors bf16 = results(packed_attention, {device, at::kBFloat16}, head);
    for (size_t i = 0; i < exact.size(); ++i) {
      EXPECT_LT(relative_error(fp32[i], exact[i]), 1e-5) << i;
      EXPECT_LT(relative_error(bf16[i], exact[i]), 1.5 * relative_error(plain_bf16[i], exact[i])) << i;
    }
  }
}

TEST(Attention, KeepsEachSegmentToItself) { expect_plain_results(at::kCPU); }

TEST(GpuAttention, KeepsEachSegmentToItself) {
  if (!has_gpu()) GTEST_SKIP() << "needs a GPU: cuDNN attention";
  expect_plain_results(open_device({.device = recipe::Device::kCuda}).device);
}

TEST(Attention, IsNotComputedAgainInARepeat) {
  AttentionPattern pattern;
  pattern.add_segment(5, 5);
  Replay replay;
  const auto in_pass = [&](Replay::Pass pass, uint64_t seed) {
    const Replay::Scope scope(replay, pass);
    const Tensor x = random_normal({5, 8}, seed);
    return attend(x, x, x, 1, pattern);
  };
  const Tensor recorded = in_pass(Replay::Pass::kRecord, 1);
  EXPECT_TRUE(in_pass(Replay::Pass::kRepeat, 2).equal(recorded));
}

}  // namespace
}  // namespace reelflow::ops
