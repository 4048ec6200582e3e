#include "models/wan/family.h"

#include <array>
#include <utility>

#include "base/hash.h"
#include "models/tiny/encoders.h"
#include "models/wan/encoders.h"
#include "models/wan/transformer.h"
#include "nn/model_config.h"

namespace reelflow::models::wan {
namespace {

constexpr const char* kEncodersOfPresets = "Wan-AI/Wan2.1-T2V-1.3B-Diffusers";

// Diffusers' module names, and the original ones that ComfyUI goes by.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kOriginalNames = {
    {{".attn1.", ".self_attn."},
     {".attn2.", ".cross_attn."},
     {".to_q.", ".q."},
     {".to_k.", ".k."},
     {".to_v.", ".v."},
     {".to_out.0.", ".o."},
     {".net.0.proj.", ".0."},
     {".net.2.", ".2."}}};

class Wan final : public Model {
 public:
  // `files` is null for a preset.
  Wan(const Config& config, spec::ModelSpec spec, Encoders encoders, std::shared_ptr<nn::ModelFiles> files)
      : config_(config), spec_(std::move(spec)), encoders_(std::move(encoders)), files_(std::move(files)) {}

  const spec::ModelSpec& spec() const override { return spec_; }
  Encoders encoders() const override { return encoders_; }

  nn::Denoiser build(nn::Parameters& parameters, int64_t blocks) const override {
    Config config = config_;
    config.blocks = blocks;
    return build_transformer(parameters, config);
  }

  std::optional<nn::WeightSource> stored_weights() const override {
    if (!files_) return std::nullopt;
    return nn::WeightSource(files_->fetch_weights("transformer"));
  }

  std::string fingerprint() const override {
    return files_ ? files_->fingerprint_of("transformer") : reelflow::fingerprint({format_config(config_)});
  }

  std::string diffusers_config() const override { return format_config(config_); }

  std::string exported_lora_name(const std::string& name) const override {
    std::string renamed = "diffusion_model." + name;
    for (const auto& [ours, original] : kOriginalNames) {
      if (const size_t at = renamed.find(ours); at != std::string::npos)
        renamed.replace(at, ours.size(), original);
    }
    return renamed;
  }

 private:
  Config config_;
  spec::ModelSpec spec_;
  Encoders encoders_;
  std::shared_ptr<nn::ModelFiles> files_;
};

std::unique_ptr<Model> preset(const Config& config) {
  const auto open_once = [opened = std::make_shared<std::shared_ptr<nn::ModelFiles>>()]() -> nn::ModelFiles& {
    if (!*opened) *opened = nn::open_model_files(kEncodersOfPresets);
    return **opened;
  };
  return std::make_unique<Wan>(config, spec_of(config), wan_encoders(open_once, config.text_length), nullptr);
}

// Wan 2.2 shares the transformer's class, and would load without complaint but train wrongly.
void refuse_wan_2_2(nn::ModelFiles& files) {
  const auto name = files.first_of({"model_index.json"});
  if (!name) return;
  const nn::ModelConfig index(files.fetch(*name));
  const std::string remedy = "this is Wan 2.2; give a Wan 2.1 text-to-video model";
  index.expect("boundary_ratio", nullptr, remedy);
  index.expect("expand_timesteps", false, remedy);
}

}  // namespace

std::unique_ptr<Model> open(std::shared_ptr<nn::ModelFiles> files) {
  refuse_wan_2_2(*files);
  const Config config = read_config(files->fetch("transformer/config.json"));
  Encoders encoders = wan_encoders([files]() -> nn::ModelFiles& { return *files; }, config.text_length);
  return std::make_unique<Wan>(config, spec_of(config), std::move(encoders), std::move(files));
}

std::unique_ptr<Model> wan_1_3b() { return preset({.heads = 12, .ffn_width = 8960, .blocks = 30}); }

std::unique_ptr<Model> wan_14b() { return preset({}); }

std::unique_ptr<Model> wan_shallow() {
  return preset({.heads = 2, .head_width = 32, .ffn_width = 128, .blocks = 2});
}

std::unique_ptr<Model> tiny() {
  // A token's 48 values are fewer than the width, so the model can carry its noise through.
  const Config config = {.heads = 4,
                         .head_width = 32,
                         .ffn_width = 256,
                         .blocks = 3,
                         .channels = 12,
                         .text_width = 64,
                         .time_features = 64,
                         .text_length = 32};
  spec::ModelSpec spec = spec_of(config);
  spec.name = "tiny";
  spec.defaults = {{"video.size", "64x64"},       {"video.frames", "1,5,9"}, {"video.fps", "8"},
                   {"train.steps", "1500"},       {"train.batch", "16"},     {"train.lr", "1e-3"},
                   {"flow.timesteps", "uniform"}, {"flow.shift", "5"},       {"sample.negative", ""},
                   {"sample.steps", "20"},        {"sample.guidance", "4"},  {"sample.shift", "5"}};
  spec.lora_defaults = {};
  Encoders encoders = models::tiny::weightless_encoders(spec.geometry.stride, spec.text);
  return std::make_unique<Wan>(config, std::move(spec), std::move(encoders), nullptr);
}

}  // namespace reelflow::models::wan
