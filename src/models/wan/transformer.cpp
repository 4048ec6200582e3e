#include "models/wan/transformer.h"

#include <ATen/ops/silu.h>

#include <cmath>
#include <string>

#include "models/wan/positions.h"
#include "nn/linear.h"
#include "ops/fused.h"

// N video tokens, M text tokens, G timesteps, width D.
namespace reelflow::models::wan {
namespace {

using at::Tensor;
using nn::Init;
using nn::kText;
using nn::kTime;
using nn::kVideo;
using nn::Linear;
using nn::Parameters;
using nn::Streams;
using nn::TokenLayout;
using nn::Weight;

constexpr std::string_view kModulation = "modulation";  // fp32 [G, 6, D]
constexpr std::string_view kRope = "rope";
constexpr auto kFp32 = Parameters::Type::kFp32;

const Weight* declare_vector(Parameters& parameters, const std::string& name, const Config& config,
                             double value) {
  return &parameters.declare({name, {config.width()}, Init::constant(value)}, kFp32);
}

const Weight* declare_table(Parameters& parameters, const std::string& prefix, const Config& config,
                            int64_t rows) {
  const Init init = Init::normal(1 / std::sqrt(config.width()));
  return &parameters.declare({prefix + "scale_shift_table", {1, rows, config.width()}, init}, kFp32);
}

class Embedding final : public nn::Block {
 public:
  Embedding(Parameters& parameters, const Config& config)
      : config_(config),
        patches_(parameters, {.modules = {"patch_embedding"},
                              .inputs = config.channels * config.patch.volume(),
                              .outputs = config.width(),
                              .file_shape = {config.width(), config.channels, config.patch.frames,
                                             config.patch.height, config.patch.width}}),
        text_in_(parameters, {.modules = {"condition_embedder.text_embedder.linear_1"},
                              .inputs = config.text_width,
                              .outputs = config.width(),
                              .init = kSmall,
                              .gelu = true}),
        text_out_(parameters, {.modules = {"condition_embedder.text_embedder.linear_2"},
                               .inputs = config.width(),
                               .outputs = config.width(),
                               .init = kSmall}),
        time_in_(parameters, {.modules = {"condition_embedder.time_embedder.linear_1"},
                              .inputs = config.time_features,
                              .outputs = config.width(),
                              .init = kSmall,
                              .type = kFp32}),
        time_out_(parameters, {.modules = {"condition_embedder.time_embedder.linear_2"},
                               .inputs = config.width(),
                               .outputs = config.width(),
                               .init = kSmall,
                               .type = kFp32}),
        modulation_(parameters, {.modules = {"condition_embedder.time_proj"},
                                 .inputs = config.width(),
                                 .outputs = 6 * config.width(),
                                 .type = kFp32}) {}

  void forward(Streams& streams, const TokenLayout& layout) const override {
    const Tensor time = time_out_(at::silu(time_in_(time_features(streams[kTime], config_.time_features))));
    streams[kVideo] = patches_(streams[kVideo]);
    streams[kText] = text_out_(text_in_(streams[kText]));
    streams[kTime] = time;
    streams[kModulation] = modulation_(at::silu(time)).view({-1, 6, config_.width()});
    streams[kRope] = rope_angles(layout.positions, config_.head_width);
  }

 private:
  static constexpr Init kSmall = {Init::Kind::kNormal, 0.02};

  Config config_;
  Linear patches_;
  Linear text_in_;
  Linear text_out_;
  Linear time_in_;
  Linear time_out_;
  Linear modulation_;
};

// Square projections of one attention layer, as a single product.
Linear projections(Parameters& parameters, const std::string& prefix, std::vector<std::string> names,
                   const Config& config) {
  for (std::string& name : names) name.insert(0, prefix);
  return {
      parameters,
      {.modules = std::move(names), .inputs = config.width(), .outputs = config.width(), .adapted = true}};
}

// What self- and cross-attention share. Q and K are normalised over the whole width, not head by head.
class Attention {
 public:
  Attention(Parameters& parameters, const std::string& prefix, const Config& config)
      : heads_(config.heads),
        epsilon_(static_cast<float>(config.epsilon)),
        q_gain_(declare_vector(parameters, prefix + "norm_q.weight", config, 1)),
        k_gain_(declare_vector(parameters, prefix + "norm_k.weight", config, 1)),
        out_(projections(parameters, prefix, {"to_out.0"}, config)) {}

  Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& rope,
                    const ops::AttentionPattern& pattern) const {
    const Tensor queries = ops::rms_norm_rope(q, q_gain_->use(), rope, epsilon_);
    const Tensor keys = ops::rms_norm_rope(k, k_gain_->use(), rope, epsilon_);
    return out_(ops::attend(queries, keys, v, heads_, pattern));
  }

 private:
  int64_t heads_;
  float epsilon_;
  const Weight* q_gain_;
  const Weight* k_gain_;
  Linear out_;
};

class TransformerBlock final : public nn::Block {
 public:
  TransformerBlock(Parameters& parameters, const std::string& prefix, const Config& config)
      : epsilon_(static_cast<float>(config.epsilon)),
        table_(declare_table(parameters, prefix, config, 6)),
        qkv_(projections(parameters, prefix + "attn1.", {"to_q", "to_k", "to_v"}, config)),
        self_(parameters, prefix + "attn1.", config),
        cross_gain_(declare_vector(parameters, prefix + "norm2.weight", config, 1)),
        cross_bias_(declare_vector(parameters, prefix + "norm2.bias", config, 0)),
        cross_q_(projections(parameters, prefix + "attn2.", {"to_q"}, config)),
        cross_kv_(projections(parameters, prefix + "attn2.", {"to_k", "to_v"}, config)),
        cross_(parameters, prefix + "attn2.", config),
        ffn_in_(parameters, {.modules = {prefix + "ffn.net.0.proj"},
                             .inputs = config.width(),
                             .outputs = config.ffn_width,
                             .adapted = true,
                             .gelu = true}),
        ffn_out_(parameters, {.modules = {prefix + "ffn.net.2"},
                              .inputs = config.ffn_width,
                              .outputs = config.width(),
                              .adapted = true}) {}

  void forward(Streams& streams, const TokenLayout& layout) const override {
    enum { kShift, kScale, kGate, kFfnShift, kFfnScale, kFfnGate };
    const auto by = streams[kModulation].add(table_->use()).unbind(1);
    Tensor& x = streams[kVideo];

    x = ops::gated_add(x, {by[kGate], layout.rows},
                       attend_to_video(ops::modulated_norm(x, by[kShift], by[kScale], layout.rows, epsilon_),
                                       streams[kRope], layout));
    x = x.add(attend_to_text(ops::layer_norm(x, cross_gain_->use(), cross_bias_->use(), epsilon_),
                             streams[kText], layout));
    x = ops::gated_add(
        x, {by[kFfnGate], layout.rows},
        ffn_out_(ffn_in_(ops::modulated_norm(x, by[kFfnShift], by[kFfnScale], layout.rows, epsilon_))));
  }

 private:
  Tensor attend_to_video(const Tensor& x, const Tensor& rope, const TokenLayout& layout) const {
    const auto qkv = qkv_(x).chunk(3, 1);
    return self_(qkv[0], qkv[1], qkv[2], rope, layout.video_to_video);
  }

  // The text's padding is attended to like any other token: the released weights expect that.
  Tensor attend_to_text(const Tensor& x, const Tensor& text, const TokenLayout& layout) const {
    const auto kv = cross_kv_(text).chunk(2, 1);
    return cross_(cross_q_(x), kv[0], kv[1], {}, layout.video_to_text);
  }

  float epsilon_;
  const Weight* table_;
  Linear qkv_;
  Attention self_;
  const Weight* cross_gain_;
  const Weight* cross_bias_;
  Linear cross_q_;
  Linear cross_kv_;
  Attention cross_;
  Linear ffn_in_;
  Linear ffn_out_;
};

class Head final : public nn::Block {
 public:
  Head(Parameters& parameters, const Config& config)
      : config_(config),
        table_(declare_table(parameters, "", config, 2)),
        out_(parameters, {.modules = {"proj_out"},
                          .inputs = config.width(),
                          .outputs = config.channels * config.patch.volume(),
                          .init = Init::constant(0)}) {}

  void forward(Streams& streams, const TokenLayout& layout) const override {
    const auto by = streams[kTime].unsqueeze(1).add(table_->use()).unbind(1);  // Shift, scale.
    const Tensor y = out_(
        ops::modulated_norm(streams[kVideo], by[0], by[1], layout.rows, static_cast<float>(config_.epsilon)));
    // The projection puts channels last, where the input had them first.
    streams[kVideo] = y.view({y.size(0), -1, config_.channels}).transpose(1, 2).flatten(1);
  }

 private:
  Config config_;
  const Weight* table_;
  Linear out_;
};

}  // namespace

nn::Denoiser build_transformer(Parameters& parameters, const Config& config) {
  nn::Denoiser blocks;
  blocks.push_back(std::make_unique<Embedding>(parameters, config));
  for (int64_t i = 0; i < config.blocks; ++i) {
    parameters.begin_block();
    blocks.push_back(
        std::make_unique<TransformerBlock>(parameters, "blocks." + std::to_string(i) + ".", config));
  }
  parameters.begin_block();
  blocks.push_back(std::make_unique<Head>(parameters, config));
  return blocks;
}

}  // namespace reelflow::models::wan
