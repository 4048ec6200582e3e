#include "models/wan/vae.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/stop.h"
#include "nn/model_config.h"

namespace reelflow::models::wan {
namespace {

constexpr int64_t kColours = 3;
constexpr int64_t kStages = 4;
constexpr int64_t kSpaceStride = 8;
constexpr int64_t kTimeStride = 4;
constexpr int64_t kLargestMultiple = 64;

void add_middle(const VaeLayers& make, const std::string& name, int64_t width,
                std::vector<VaeLayer>& layers) {
  layers.push_back(make.residual(name + ".resnets.0", width, width));
  layers.push_back(make.attention(name + ".attentions.0", width));
  layers.push_back(make.residual(name + ".resnets.1", width, width));
}

std::vector<VaeLayer> build_encoder(const VaeLayers& make, const VaeConfig& config) {
  int64_t width = config.encoder_stem;
  std::vector<VaeLayer> layers = {make.causal("encoder.conv_in", kColours, width)};
  auto next_name = [index = 0]() mutable { return fmt::format("encoder.down_blocks.{}", index++); };
  for (int64_t stage = 0; stage < kStages; ++stage) {
    for (int64_t block = 0; block < config.blocks_per_stage; ++block) {
      layers.push_back(make.residual(next_name(), width, config.encoder_widths[stage]));
      width = config.encoder_widths[stage];
    }
    if (stage == kStages - 1) break;
    const std::string name = next_name();
    layers.push_back(make.halve_space(name, width));
    if (config.halves_time[stage]) layers.push_back(make.halve_time(name, width));
  }
  add_middle(make, "encoder.mid_block", width, layers);
  const int64_t moments = 2 * config.channels;  // The posterior's mean, then its log variance.
  layers.push_back(make.causal("encoder.conv_out", width, moments, "encoder.norm_out"));
  layers.push_back(make.pointwise("quant_conv", moments, moments));
  return layers;
}

std::vector<VaeLayer> build_decoder(const VaeLayers& make, const VaeConfig& config) {
  int64_t width = config.decoder_widths.front();
  std::vector<VaeLayer> layers = {make.pointwise("post_quant_conv", config.channels, config.channels),
                                  make.causal("decoder.conv_in", config.channels, width)};
  add_middle(make, "decoder.mid_block", width, layers);
  for (int64_t stage = 0; stage < kStages; ++stage) {
    for (int64_t block = 0; block <= config.blocks_per_stage; ++block) {
      const std::string name = fmt::format("decoder.up_blocks.{}.resnets.{}", stage, block);
      layers.push_back(make.residual(name, width, config.decoder_widths[stage]));
      width = config.decoder_widths[stage];
    }
    if (stage == kStages - 1) break;
    const std::string name = fmt::format("decoder.up_blocks.{}.upsamplers.0", stage);
    if (config.halves_time.rbegin()[stage]) layers.push_back(make.double_time(name, width));
    layers.push_back(make.double_space(name, width));
    width /= 2;
  }
  layers.push_back(make.causal("decoder.conv_out", width, kColours, "decoder.norm_out"));
  return layers;
}

at::Tensor run(const std::vector<VaeLayer>& layers, at::Tensor chunk, VaeStream& stream) {
  for (const VaeLayer& layer : layers) {
    throw_if_stop_requested();
    chunk = layer(chunk, stream);
  }
  stream.first_chunk = false;
  return chunk;
}

}  // namespace

VaeConfig VaeConfig::read(const std::filesystem::path& path) {
  const nn::ModelConfig file(path);
  const std::string remedy = "use Wan 2.1's VAE; that of Wan 2.2 TI2V-5B and others are not built in";
  file.expect("_class_name", "AutoencoderKLWan", remedy);
  file.expect("is_residual", false, remedy);
  file.expect("patch_size", nullptr, remedy);
  file.expect("attn_scales", Json::array(), remedy);
  file.expect("in_channels", kColours, remedy);
  file.expect("out_channels", kColours, remedy);

  VaeConfig config = {.encoder_stem = file.size("base_dim"),
                      .blocks_per_stage = file.size("num_res_blocks"),
                      .channels = file.size("z_dim"),
                      .halves_time = file.get<std::vector<bool>>("temperal_downsample"),
                      .latent_mean = file.get<std::vector<float>>("latents_mean"),
                      .latent_deviation = file.get<std::vector<float>>("latents_std")};
  const int64_t decoder_stem = file.size("decoder_base_dim", config.encoder_stem);
  for (const int64_t multiple : file.get<std::vector<int64_t>>("dim_mult")) {
    if (multiple < 1 || multiple > kLargestMultiple) file.refuse("dim_mult");
    config.encoder_widths.push_back(config.encoder_stem * multiple);
    config.decoder_widths.insert(config.decoder_widths.begin(), decoder_stem * multiple);
  }

  // Other values would change the strides, which the data and the transformer rely on.
  if (std::ssize(config.encoder_widths) != kStages) file.refuse("dim_mult", remedy);
  if (std::ssize(config.halves_time) != kStages - 1 || std::ranges::count(config.halves_time, true) != 2) {
    file.refuse("temperal_downsample", remedy);
  }
  if (std::ssize(config.latent_mean) != config.channels) file.refuse("latents_mean");
  if (std::ssize(config.latent_deviation) != config.channels ||
      std::ranges::min(config.latent_deviation) <= 0) {
    file.refuse("latents_std");
  }
  return config;
}

Vae::Vae(const VaeConfig& config, nn::WeightSource weights, const ops::Placement& placement)
    : placement_(placement),
      mean_(at::tensor(config.latent_mean).to(placement.device)),
      deviation_(at::tensor(config.latent_deviation).to(placement.device)),
      encoder_(build_encoder({weights, placement}, config)),
      decoder_(build_decoder({weights, placement}, config)) {
  weights.check_all_taken();
}

at::Tensor Vae::encode(const at::Tensor& pixels) const {
  require(pixels.dim() == 4 && pixels.scalar_type() == at::kByte && pixels.size(3) == kColours,
          "the VAE is given RGB bytes");
  require(pixels.size(0) % kTimeStride == 1 && pixels.size(1) % kSpaceStride == 0 &&
              pixels.size(2) % kSpaceStride == 0,
          "a clip has 4n+1 frames, and sides that are multiples of 8");
  const int64_t channels = mean_.size(0);
  const at::Tensor latent = at::empty({pixels.size(0) / kTimeStride + 1, pixels.size(1) / kSpaceStride,
                                       pixels.size(2) / kSpaceStride, channels});
  VaeStream stream;
  for (int64_t index = 0; index < latent.size(0); ++index) {
    const int64_t end = index * kTimeStride + 1;
    const at::Tensor bytes = pixels.slice(0, std::max<int64_t>(end - kTimeStride, 0), end).contiguous();
    const at::Tensor frames = bytes.to(placement_.device).to(at::kFloat).div_(127.5).sub_(1);
    const at::Tensor moments = run(encoder_, frames.to(placement_.dtype), stream).squeeze(0);
    latent[index].copy_(moments.slice(-1, 0, channels).to(at::kFloat).sub(mean_).div_(deviation_));
  }
  return latent.movedim(-1, 0).contiguous();
}

void Vae::decode(const at::Tensor& latent, const FrameSink& sink) const {
  require(latent.dim() == 4 && latent.size(0) == mean_.size(0), "a latent has the VAE's channels");
  VaeStream stream;
  for (const at::Tensor& frame : latent.movedim(0, -1).split(1)) {
    const at::Tensor unscaled = frame.contiguous().to(placement_.device).mul(deviation_).add_(mean_);
    sink(run(decoder_, unscaled.to(placement_.dtype), stream).to(at::kFloat).clamp_(-1, 1).cpu());
  }
}

}  // namespace reelflow::models::wan
