#include "recipe/settings.h"

#include <fmt/core.h>

#include <limits>

#include "recipe/values.h"

namespace reelflow::recipe {
namespace {

struct Range {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
};
constexpr Range kCount = {0, 1e9};
constexpr Range kPositiveCount = {1, 1e9};
constexpr Range kUnit = {0, 1};
constexpr Range kDecay = {0, 0.999999};
constexpr Range kShift = {0.01, 100};

template <typename Value>
void check_range(const Value& value, const Range& range) {
  if constexpr (std::is_arithmetic_v<Value>) {
    if (value < range.least || value > range.most) {
      throw BadValue(fmt::format("a number from {} to {}", range.least, range.most));
    }
  } else if constexpr (requires { value.has_value(); }) {
    if (value) check_range(*value, range);
  }
}

// `field` picks the member out of a recipe, const or not.
template <typename Field>
Setting declare(const char* key, Field field, const char* fallback, OnResume on_resume, const char* help,
                Range range = {}) {
  using Value = std::remove_cvref_t<std::invoke_result_t<Field, Recipe&>>;
  return {key,
          fallback,
          help,
          on_resume,
          std::is_same_v<Value, std::string>,
          [=](Recipe& recipe, std::string_view text) {
            parse(text, field(recipe));
            check_range(field(recipe), range);
          },
          [=](const Recipe& recipe) { return print(field(recipe)); }};
}

// NOLINTBEGIN(bugprone-macro-parentheses): a member's path, and a pair of arguments.
#define MEMBER(path) [](auto& recipe) -> auto& { return recipe.path; }
#define KEY(path) #path, MEMBER(path)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace

const std::vector<Setting>& all_settings() {
  using enum OnResume;
  // clang-format off
  static const std::vector<Setting> kSettings = {
    declare(KEY(model), "", kFree, "hub id, Diffusers folder, or a preset with fresh weights: tiny, wan-1.3b, wan-14b"),
    declare(KEY(data), "", kFree, "folder of clips and stills, each with a .txt caption beside it"),
    declare(KEY(output), "", kFree, "folder for the run's checkpoints, metrics and export"),
    declare(KEY(store), "", kFree, "folder for encoded samples, which runs may share; empty: OUTPUT/store"),
    declare(KEY(seed), "0", kRefused, "decides the order of samples, the noise and fresh weights"),
    declare(KEY(device), "auto", kFree, "cpu or cuda; auto takes a GPU if there is one"),
    declare(KEY(precision), "auto", kApplies, "fp32 or bf16; auto is bf16 on a GPU, fp32 on a CPU"),
    declare(KEY(kernels), "auto", kFree, "fused (our CUDA kernels) or aten (their twins); auto is aten"),

    declare(KEY(video.size), kFromModel, kRefused, "width x height, as the largest area; a clip keeps its aspect and is not enlarged"),
    declare(KEY(video.frames), kFromModel, kRefused, "allowed lengths after retiming; 1 admits stills"),
    declare(KEY(video.fps), kFromModel, kRefused, "frames a second that clips are retimed to", {0.01, 1000}),
    declare(KEY(prepare.preview), "false", kFree, "write a PNG of each sample's first frame, as the model gets it"),

    declare(KEY(lora.rank), "0", kRefused, "rank of the adapters; 0 trains every weight", {0, 4096}),
    declare(KEY(lora.alpha), "auto", kRefused, "the update is scaled by alpha / rank; auto is the rank", {1e-6, 1e6}),

    declare(KEY(train.steps), "1000", kApplies, "length of the run in optimiser steps", kCount),
    declare(KEY(train.epochs), "0", kApplies, "length of the run in passes over the data, in place of train.steps", kCount),
    declare(KEY(train.batch), "1", kApplies, "samples a step; accumulation is planned for you", {1, 1e6}),
    declare(KEY(train.lr), kFromModel, kApplies, "learning rate", {0, 1e3}),
    declare(KEY(train.warmup), "0", kApplies, "steps over which the rate rises to train.lr", kCount),
    declare(KEY(train.warmup_from), "0", kApplies, "rate of the first warm-up step", {0, 1e3}),
    declare(KEY(train.schedule), "constant", kApplies, "rate after warm-up: constant or cosine"),
    declare(KEY(train.final_lr), "0", kApplies, "rate that the cosine falls to", {0, 1e3}),
    declare(KEY(train.beta1), "0.9", kApplies, "AdamW's decay of the mean gradient", kDecay),
    declare(KEY(train.beta2), "0.999", kApplies, "AdamW's decay of the squared gradient", kDecay),
    declare(KEY(train.epsilon), "1e-08", kApplies, "AdamW's epsilon", {1e-30, 1}),
    declare(KEY(train.weight_decay), "0.0001", kApplies, "decoupled weight decay, on every trained weight", {0, 100}),
    declare(KEY(train.clip), "1", kApplies, "largest gradient norm; 0 does not clip", kCount),
    declare(KEY(train.ema), "0", kApplies, "decay of a moving average of the weights, such as 0.999; 0 keeps none", kDecay),
    declare(KEY(train.caption_dropout), "0.1", kApplies, "share of samples trained with an empty caption", kUnit),
    declare(KEY(train.from), "", kFree, "another run, or one of its checkpoints, whose weights a new run starts from"),

    declare(KEY(flow.timesteps), kFromModel, kApplies, "how noise levels are drawn: uniform, logit-normal or mode"),
    declare(KEY(flow.shift), kFromModel, kApplies, "above 1, moves training towards high noise", kShift),
    declare(KEY(flow.logit_mean), "0", kApplies, "mean of the logit-normal draw", {-10, 10}),
    declare(KEY(flow.logit_std), "1", kApplies, "spread of the logit-normal draw", {0, 10}),
    declare(KEY(flow.mode_scale), "1.29", kApplies, "how strongly the mode draw favours the middle", {-1, 1.75}),

    declare(KEY(memory.limit), "auto", kFree, "device memory to plan for, such as 24GiB; auto is what the device offers"),
    declare(KEY(memory.recompute), "auto", kFree, "none, keep-attention or all; auto recomputes the least that fits"),

    declare(KEY(checkpoint.every), "200", kFree, "steps between checkpoints; 0 saves by time alone", kCount),
    declare(KEY(checkpoint.minutes), "15", kFree, "longest time between checkpoints", {0, 1e6}),
    declare(KEY(checkpoint.keep), "3", kFree, "how many of the newest checkpoints stay", kPositiveCount),

    declare(KEY(sample.prompt), "", kFree, "what to show"),
    declare(KEY(sample.negative), kFromModel, kFree, "what guidance steers away from"),
    declare(KEY(sample.size), "auto", kFree, "width x height; auto is video.size"),
    declare(KEY(sample.frames), "auto", kFree, "length; auto is the longest of video.frames"),
    declare(KEY(sample.steps), kFromModel, kFree, "denoising steps", {1, 1000}),
    declare(KEY(sample.guidance), kFromModel, kFree, "strength of guidance; 1 turns it off", {0, 100}),
    declare(KEY(sample.shift), kFromModel, kFree, "above 1, spends more steps at high noise", kShift),
    declare(KEY(sample.sampler), "unipc", kFree, "unipc or euler"),
    declare(KEY(sample.seed), "auto", kFree, "decides the starting noise; auto is seed"),
    declare(KEY(sample.step), "auto", kFree, "step of the checkpoint to use; auto is the newest", kCount),
    declare(KEY(sample.weights), "auto", kFree, "live or ema; auto is ema if the run keeps one"),
    declare(KEY(sample.to), "", kFree, "the mp4 to write; empty: a new file in OUTPUT/samples"),

    declare("export.step", MEMBER(exported.step), "auto", kFree, "step of the checkpoint to export; auto is the newest", kCount),
    declare("export.weights", MEMBER(exported.weights), "auto", kFree, "live or ema; auto is ema if the run keeps one"),
    declare("export.to", MEMBER(exported.to), "", kFree, "folder to write into; empty: OUTPUT/export"),

    declare(KEY(init.hours), "auto", kFree, "time to size the run to; auto sizes it to the data", {1e-4, 1e5}),
    declare(KEY(init.to), "recipe.yaml", kFree, "the recipe to write"),
  };
  // clang-format on
  return kSettings;
}

}  // namespace reelflow::recipe
