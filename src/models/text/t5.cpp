#include "models/text/t5.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/tensor.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/stop.h"
#include "nn/model_config.h"

namespace reelflow::models::text {
namespace {

// Each direction has half of the buckets. Half of those hold one distance each; the rest widen geometrically.
int64_t bucket_of(int64_t key_minus_query, const T5Config& config) {
  constexpr double kRoundingSlack = 1e-9;  // Some distances fall exactly on a boundary.
  const int64_t per_direction = config.buckets / 2;
  const int64_t exact = per_direction / 2;
  const int64_t distance = std::abs(key_minus_query);
  const int64_t first = key_minus_query > 0 ? per_direction : 0;
  if (distance < exact) return first + distance;
  const double reach = std::log(static_cast<double>(distance) / exact) /
                       std::log(static_cast<double>(config.farthest) / exact);
  const auto beyond = static_cast<int64_t>(reach * (per_direction - exact) + kRoundingSlack);
  return first + std::min(exact + beyond, per_direction - 1);
}

// [queries, keys]
at::Tensor position_buckets(int64_t length, const T5Config& config) {
  std::vector<int64_t> by_offset;
  for (int64_t offset = 1 - length; offset < length; ++offset) by_offset.push_back(bucket_of(offset, config));
  const at::Tensor positions = at::arange(length);
  return at::tensor(by_offset).take(positions.sub(positions.unsqueeze(1)).add_(length - 1));
}

// A mapped weight of another type is converted for this one product, so that no copy of the model is kept.
at::Tensor project(const at::Tensor& x, const at::Tensor& weight) {
  return at::linear(x, weight.to(x.scalar_type()));
}

}  // namespace

T5Config T5Config::read(const std::filesystem::path& path) {
  const nn::ModelConfig file(path);
  file.expect("model_type", "umt5", "use a UMT5 text encoder");
  file.expect("feed_forward_proj", "gated-gelu", "use a UMT5 text encoder with gated-gelu");
  const T5Config config = {.vocabulary = file.size("vocab_size"),
                           .width = file.size("d_model"),
                           .heads = file.size("num_heads"),
                           .head_width = file.size("d_kv"),
                           .hidden_width = file.size("d_ff"),
                           .layers = file.size("num_layers"),
                           .buckets = file.size("relative_attention_num_buckets", 32),
                           .farthest = file.size("relative_attention_max_distance", 128),
                           .epsilon = file.get<double>("layer_norm_epsilon", 1e-6)};
  if (config.buckets < 4 || config.buckets / 4 >= config.farthest) {
    file.refuse("relative_attention_num_buckets");
  }
  return config;
}

T5Encoder::T5Encoder(const T5Config& config, nn::WeightSource weights, const ops::Placement& placement)
    : config_(config), placement_(placement) {
  const int64_t width = config.width;
  const int64_t inner = config.heads * config.head_width;
  const auto matrix = [&](const std::string& name, int64_t rows, int64_t columns) {
    const at::Tensor stored = weights.take(name + ".weight", {rows, columns});
    return placement.device.is_cpu() ? stored : stored.to(placement.options());
  };
  const auto in_fp32 = [&](const std::string& name, at::IntArrayRef shape) {
    return weights.take(name + ".weight", shape).to(placement.device, at::kFloat);
  };

  // The two are tied, and Transformers saves either or both, depending on its version.
  const std::string alias = "encoder.embed_tokens.weight";
  const std::string shared = "shared.weight";
  embedding_ = weights.take(weights.has(alias) ? alias : shared, {config.vocabulary, width});
  if (weights.has(shared)) weights.take(shared, embedding_.sizes());

  for (int64_t index = 0; index < config.layers; ++index) {
    throw_if_stop_requested();
    const std::string first = fmt::format("encoder.block.{}.layer.0.", index);
    const std::string second = fmt::format("encoder.block.{}.layer.1.", index);
    layers_.push_back({.attention_gain = in_fp32(first + "layer_norm", {width}),
                       .query = matrix(first + "SelfAttention.q", inner, width),
                       .key = matrix(first + "SelfAttention.k", inner, width),
                       .value = matrix(first + "SelfAttention.v", inner, width),
                       .output = matrix(first + "SelfAttention.o", width, inner),
                       .position_bias = in_fp32(first + "SelfAttention.relative_attention_bias",
                                                {config.buckets, config.heads}),
                       .mlp_gain = in_fp32(second + "layer_norm", {width}),
                       .gate = matrix(second + "DenseReluDense.wi_0", config.hidden_width, width),
                       .up = matrix(second + "DenseReluDense.wi_1", config.hidden_width, width),
                       .down = matrix(second + "DenseReluDense.wo", width, config.hidden_width)});
  }
  final_gain_ = in_fp32("encoder.final_layer_norm", {width});
  weights.check_all_taken();
}

at::Tensor T5Encoder::encode(const std::vector<int64_t>& ids) const {
  const at::Tensor buckets = position_buckets(std::ssize(ids), config_).to(placement_.device);
  // T5's residual stream grows large, so it stays in fp32.
  at::Tensor x = at::embedding(embedding_, at::tensor(ids)).to(placement_.device, at::kFloat);
  for (const Layer& layer : layers_) {
    throw_if_stop_requested();
    x += attend(layer, normalise(x, layer.attention_gain), buckets);
    const at::Tensor normed = normalise(x, layer.mlp_gain);
    x += project(at::gelu(project(normed, layer.gate), "tanh").mul_(project(normed, layer.up)), layer.down);
  }
  return normalise(x, final_gain_).cpu();
}

at::Tensor T5Encoder::normalise(const at::Tensor& x, const at::Tensor& gain) const {
  return at::rms_norm(x, {config_.width}, gain, config_.epsilon).to(placement_.dtype);
}

at::Tensor T5Encoder::attend(const Layer& layer, const at::Tensor& x, const at::Tensor& buckets) const {
  const auto heads_of = [&](const at::Tensor& weight) {  // [heads, tokens, head width]
    return project(x, weight).view({-1, config_.heads, config_.head_width}).transpose(0, 1).to(at::kFloat);
  };
  // T5 does not scale the scores.
  at::Tensor scores = at::bmm(heads_of(layer.query), heads_of(layer.key).mT());
  scores += at::embedding(layer.position_bias, buckets).permute({2, 0, 1});
  const at::Tensor mixed = at::bmm(scores.softmax(-1), heads_of(layer.value)).to(placement_.dtype);
  return project(mixed.transpose(0, 1).flatten(1), layer.output);
}

}  // namespace reelflow::models::text
