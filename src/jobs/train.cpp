#include "jobs/train.h"

#include <algorithm>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "jobs/export.h"
#include "jobs/prepare.h"
#include "jobs/resume.h"
#include "jobs/training_loop.h"
#include "ops/device.h"
#include "recipe/recipe_file.h"
#include "recipe/resolve.h"

namespace reelflow::jobs {
namespace {

void check_weights_fit(const engine::Trainer& trainer, const recipe::Recipe& recipe) {
  std::string remedy = recipe.lora.rank == 0 ? "train a LoRA (lora.rank=32)" : "lower lora.rank";
  if (trainer.parameters().placement().dtype == at::kFloat) remedy += ", give precision=bf16";
  trainer.least_memory(1).check("this model", remedy + ", or use a device with more memory");
}

// Returns the memory of the heaviest batch that the run could draw.
engine::Fit plan_for_largest_sample(const engine::Trainer& trainer, const Setup& setup,
                                    const data::Dataset& dataset) {
  const auto tokens_of = [&](const data::Sample& sample) {
    return setup.model->spec().geometry.tokens_of(sample.pixels).volume();
  };
  const data::Sample& largest = *std::ranges::max_element(dataset.samples, {}, tokens_of);
  const bool forced = setup.recipe.memory.recompute != recipe::Recompute::kAuto;
  trainer.least_memory(tokens_of(largest))
      .check(fmt::format("{} ({} frames of {}x{})", largest.path, largest.pixels.frames, largest.pixels.width,
                         largest.pixels.height),
             std::string(forced ? "leave memory.recompute at auto, or " : "") +
                 "lower video.frames or video.size");

  const std::vector batch(setup.recipe.train.batch, tokens_of(largest));
  const plan::Plan plan = trainer.planner().plan(batch);
  log::info("Plan: a batch of the largest sample ({} tokens) takes {} micro-batch(es); recompute: {}",
            batch.front(), plan.size(), plan::describe_recompute(plan.front().keep));
  const engine::Fit fit = trainer.planned_memory(batch);
  log::info("Memory: {}", fit.describe());
  return fit;
}

// Takes `start`, so that its files are unmapped before old checkpoints are deleted.
engine::RunState load(engine::Trainer& trainer, Start start) {
  trainer.load(start.weights);
  if (start.resumes()) trainer.restore(start.moments, start.ema, start.state.updates, start.weights.origin);
  return std::move(start.state);
}

}  // namespace

fs::path train(const Setup& setup) {
  const recipe::Recipe& recipe = setup.recipe;
  recipe::require_setting(recipe.data, "data");
  recipe::require_setting(recipe.output, "output");
  const ops::Placement placement = ops::open_device(recipe);
  engine::Trainer trainer(*setup.model, recipe, placement);
  log::info("Device: {}", ops::describe(placement));
  log::info("Model: {}, {} parameters, {} trained{}", setup.model->spec().name,
            format_count(static_cast<double>(trainer.parameters().count(false))),
            format_count(static_cast<double>(trainer.parameters().count(true))),
            recipe.lora.rank > 0 ? fmt::format(" (LoRA of rank {})", recipe.lora.rank) : "");
  check_weights_fit(trainer, recipe);
  if (!fs::exists(recipe.data)) throw_file_error(recipe.data, "read", ENOENT);

  const RunFolder run{recipe.output};
  const File lock = run.lock();
  log::copy_to(run.log());
  catch_stop_signals();
  Start start = find_start(setup, run);

  const data::Dataset dataset = prepare(recipe, setup.model->spec(), setup.model->encoders(), placement);
  check_same_data(start, dataset.fingerprint, run);
  const engine::Fit fit = plan_for_largest_sample(trainer, setup, dataset);

  engine::RunState state = load(trainer, std::move(start));
  state.data_fingerprint = dataset.fingerprint;
  state.settings = recipe::values_of(recipe);
  write_file_atomically(run.recipe(), recipe::format_recipe(state.settings));
  run_steps(setup, dataset, trainer, state, placement.device.is_cpu() ? fit.activations : 0);

  Setup newest = setup;
  newest.recipe.exported = {{.weights = recipe.exported.weights}};
  return export_run(newest);
}

}  // namespace reelflow::jobs
