#include "jobs/init.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/bench.h"
#include "jobs/prepare.h"
#include "models/registry.h"
#include "ops/device.h"
#include "recipe/recipe_file.h"
#include "recipe/resolve.h"
#include "recipe/values.h"

namespace reelflow::jobs {
namespace {

constexpr const char* kUsualRank = "32";
constexpr size_t kFewestForFullTraining = 1000;
constexpr int64_t kUsualEpochs = 50;
constexpr int64_t kTrialBlocks = 3;

// Written even at their defaults, as the settings that people go on to change.
constexpr std::array kShown = {"model",          "data",         "output",           "video.size",
                               "video.frames",   "video.fps",    "lora.rank",        "train.batch",
                               "train.lr",       "train.warmup", "train.ema",        "train.caption_dropout",
                               "flow.timesteps", "flow.shift",   "checkpoint.every", "checkpoint.keep"};

// The user's settings over our choices.
struct Draft {
  Layers given;
  recipe::Values chosen;

  bool gives(const std::string& key) const {
    return std::ranges::any_of(given, [&](const recipe::Values& layer) { return layer.contains(key); });
  }
  Setup setup() const {
    Layers layers = given;
    layers.insert(layers.begin(), chosen);
    return set_up(layers);
  }
};

engine::Fit fit_of(const Setup& setup, const std::vector<spec::Extent>& shapes,
                   const ops::Placement& placement) {
  const spec::Extent largest = std::ranges::max(shapes, {}, &spec::Extent::volume);
  const int64_t tokens = setup.model->spec().geometry.tokens_of(largest).volume();
  return engine::Trainer(*setup.model, setup.recipe, placement).least_memory(tokens);
}

// A LoRA where there is little data or little memory; then shorter clips, until the longest fits.
void fit_to_machine(Draft& draft, std::vector<spec::Extent>& shapes, const ops::Placement& placement) {
  Setup setup = draft.setup();
  const bool small_fine_tune =
      !models::is_preset(setup.recipe.model) && shapes.size() < kFewestForFullTraining;
  if (small_fine_tune || !fit_of(setup, shapes, placement).fits()) {
    draft.chosen["lora.rank"] = kUsualRank;
    setup = draft.setup();
  }
  std::vector<int64_t> frames = setup.recipe.video.frames;
  while (!draft.gives("video.frames") && frames.size() > 1 && frames[frames.size() - 2] > 1 &&
         !fit_of(setup, shapes, placement).fits()) {
    frames.pop_back();
    for (spec::Extent& shape : shapes) shape.frames = std::min(shape.frames, frames.back());
    draft.chosen["video.frames"] = recipe::print(frames);
  }
  fit_of(setup, shapes, placement)
      .check("the largest clip", "lower video.size, or use a device with more memory");
}

// Times the first blocks on a typical sample, shortened if need be, and scales by the arithmetic.
double estimate_step_seconds(const Setup& setup, std::vector<spec::Extent> shapes,
                             const ops::Placement& placement) {
  const spec::ModelSpec& spec = setup.model->spec();
  const recipe::Recipe& recipe = setup.recipe;
  const auto tokens_of = [&](const spec::Extent& pixels) { return spec.geometry.tokens_of(pixels).volume(); };
  const engine::Trainer whole(*setup.model, recipe, placement);
  double flops = 0;
  for (const spec::Extent& shape : shapes) {
    // A recomputed block runs forward twice, which adds up to a third.
    const auto keep = whole.planner().plan({tokens_of(shape)}).front().keep;
    const auto redone =
        static_cast<double>(std::ssize(keep) - std::ranges::count(keep, plan::Keep::kEverything));
    flops += spec.training_flops(tokens_of(shape), recipe.lora.rank > 0) *
             (1 + redone / (3.0 * static_cast<double>(spec.blocks)));
  }

  std::ranges::sort(shapes, {}, &spec::Extent::volume);
  spec::Extent typical = shapes[shapes.size() / 2];
  const int64_t most_tokens = ops::best_pack_tokens(placement.device) / 2;
  while (typical.frames > 1 && tokens_of(typical) > most_tokens)
    typical.frames -= spec.geometry.stride.frames;
  engine::Trainer trial(*setup.model, recipe, placement, std::min(spec.blocks, kTrialBlocks));
  trial.load_random();
  const int64_t samples = std::clamp<int64_t>(most_tokens / tokens_of(typical), 1, recipe.train.batch);
  const engine::StepTiming timing = engine::time_steps(trial, samples, typical, 3);
  return flops / static_cast<double>(shapes.size()) * static_cast<double>(recipe.train.batch) *
         timing.median_seconds / timing.flops;
}

void choose_length(Draft& draft, const std::vector<spec::Extent>& shapes, const ops::Placement& placement) {
  const Setup setup = draft.setup();
  const bool length_given = draft.gives("train.steps") || draft.gives("train.epochs");
  if (setup.recipe.init.hours && length_given) {
    throw UserError({"init.hours", "is given together with the run's length", "give only one of them"});
  }
  if (length_given) return;
  int64_t steps = setup.recipe.train.steps;
  if (setup.recipe.init.hours) {
    const double seconds = estimate_step_seconds(setup, shapes, placement);
    steps = std::llround(std::clamp(*setup.recipe.init.hours * 3600 / seconds, 1.0, 1e9));
    log::info("A step should take about {:.3g} s here, so {} steps fill the time, encoding aside", seconds,
              steps);
  } else if (!models::is_preset(setup.recipe.model)) {
    steps = std::clamp<int64_t>(kUsualEpochs * std::ssize(shapes) / setup.recipe.train.batch, 500, 10'000);
  }
  draft.chosen["train.steps"] = recipe::print(steps);
}

}  // namespace

fs::path init(Layers layers) {
  Draft draft = {.given = std::move(layers), .chosen = {{"output", "run"}}};
  const Setup first = draft.setup();
  recipe::require_setting(first.recipe.data, "data");
  recipe::require_setting(first.recipe.init.to, "init.to");
  fs::path path = first.recipe.init.to;
  if (fs::exists(path)) throw UserError({path, "exists already", "remove it, or choose another init.to"});

  const ops::Placement placement = ops::open_device(first.recipe);
  log::info("Device: {}", ops::describe(placement));
  std::vector<spec::Extent> shapes = survey(first.recipe, first.model->spec());
  fit_to_machine(draft, shapes, placement);
  choose_length(draft, shapes, placement);

  recipe::Values values = recipe::values_of(draft.setup().recipe);
  std::erase_if(values, [&](const auto& entry) {
    const std::string& key = entry.first;
    return key.starts_with("init.") ||
           !(draft.gives(key) || draft.chosen.contains(key) || std::ranges::count(kShown, key) > 0);
  });
  const std::string heading =
      fmt::format("# For {} samples on {}. `reelflow train --help` lists every setting.\n", shapes.size(),
                  ops::device_name(placement.device));
  write_file_atomically(path, heading + recipe::format_recipe(values));
  return path;
}

}  // namespace reelflow::jobs
