#include "models/wan/config.h"

#include <fmt/core.h>

#include <array>

#include "nn/model_config.h"

namespace reelflow::models::wan {
namespace {

struct Field {
  const char* key;
  int64_t Config::* member;
  int64_t multiple;
  int64_t most;
};
constexpr std::array<Field, 8> kFields = {{{"num_attention_heads", &Config::heads, 1, 256},
                                           {"attention_head_dim", &Config::head_width, 8, 256},
                                           {"ffn_dim", &Config::ffn_width, 1, 1 << 18},
                                           {"num_layers", &Config::blocks, 1, 1024},
                                           {"in_channels", &Config::channels, 1, 1024},
                                           {"text_dim", &Config::text_width, 1, 1 << 16},
                                           {"freq_dim", &Config::time_features, 2, 1 << 16},
                                           {"rope_max_seq_len", &Config::longest_axis, 1, 1 << 16}}};

// What the transformer here is built for. Other values belong to other variants.
Json fixed_fields(const Config& config) {
  return {{"_class_name", "WanTransformer3DModel"},
          {"patch_size", {config.patch.frames, config.patch.height, config.patch.width}},
          {"out_channels", config.channels},
          {"qk_norm", "rms_norm_across_heads"},
          {"cross_attn_norm", true},
          {"image_dim", nullptr},
          {"added_kv_proj_dim", nullptr},
          {"pos_embed_seq_len", nullptr}};
}

// A constant of the released model: its authors' default negative prompt, in Chinese.
constexpr const char* kNegativePrompt =
    "色调艳丽，过曝，静态，细节模糊不清，字幕，风格，作品，画作，画面，静止，整体发灰，最差质量，低质"
    "量，JPEG压缩残留，丑陋的，残缺的，多余的手指，画得不好的手部，画得不好的脸部，畸形的，毁容的"
    "，形态畸形的肢体，手指融合，静止不动的画面，杂乱的背景，三条腿，背景人很多，倒着走";

}  // namespace

Config read_config(const std::filesystem::path& path) {
  const std::string remedy = "give a Wan 2.1 text-to-video model";
  const nn::ModelConfig file(path);
  Config config;
  for (const Field& field : kFields) {
    const int64_t value = config.*field.member = file.size(field.key, config.*field.member);
    if (value > field.most || value % field.multiple != 0) file.refuse(field.key, remedy);
  }
  config.epsilon = file.get<double>("eps", config.epsilon);
  const Json fixed = fixed_fields(config);
  for (const auto& [key, supported] : fixed.items()) file.expect(key, supported, remedy);
  return config;
}

std::string format_config(const Config& config) {
  Json json = fixed_fields(config);
  for (const Field& field : kFields) json[field.key] = config.*field.member;
  json["eps"] = config.epsilon;
  return json.dump(2) + "\n";
}

spec::ModelSpec spec_of(const Config& config) {
  const int64_t width = config.width();
  const int64_t ffn = config.ffn_width;
  return {.name = fmt::format("Wan 2.1 ({} blocks of width {})", config.blocks, width),
          .geometry = {.stride = {4, 8, 8},
                       .patch = config.patch,
                       .channels = config.channels,
                       .longest_axis = config.longest_axis},
          .text = {.length = config.text_length, .width = config.text_width},
          .width = width,
          .blocks = config.blocks,
          // Saved, in widths: self-attention 9 (input, its norm, QKV, turned Q and K, output, projection),
          // cross-attention 5, feed-forward 3 and its hidden layer twice.
          .block = {.video_weights = 6 * width * width + 2 * width * ffn,
                    .text_weights = 2 * width * width,
                    .video_saved = 17 * width + 2 * ffn,
                    .text_saved = 3 * width,
                    .attention_saved = 2 * width,
                    .widest = std::max(ffn, 3 * width),
                    .adapters = 10},
          .timestep_scale = 1000,
          .defaults = {{"video.size", "832x480"},
                       {"video.frames", "1,5,9,13,17,21,25,29,33,37,41,45,49,53,57,61,65,69,73,77,81"},
                       {"video.fps", "16"},
                       {"train.lr", "1e-5"},
                       {"flow.timesteps", "logit-normal"},
                       {"flow.shift", "3"},
                       {"sample.negative", kNegativePrompt},
                       {"sample.steps", "50"},
                       {"sample.guidance", "5"},
                       {"sample.shift", "5"}},
          .lora_defaults = {{"train.lr", "1e-4"}}};
}

}  // namespace reelflow::models::wan
