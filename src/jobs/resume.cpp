#include "jobs/resume.h"

#include <optional>

#include "base/log.h"
#include "recipe/resolve.h"

namespace reelflow::jobs {
namespace {

using engine::Checkpoint;
using Part = Checkpoint::Part;

[[noreturn]] void refuse_change(const std::string& key, const std::string& change, const RunFolder& run) {
  throw UserError(
      {.subject = key,
       .cause = fmt::format("{}, which the checkpoint in {} cannot serve", change, run.root.string()),
       .remedy =
           fmt::format("undo the change, or start a new output with train.from={}", run.root.string())});
}

void check_changes(const Setup& setup, const Checkpoint& checkpoint, const RunFolder& run) {
  const recipe::Recipe saved = checkpoint.recipe();
  if (setup.model->fingerprint() != checkpoint.state().model_fingerprint) {
    refuse_change("model", fmt::format("is not what {} was when the run began", saved.model), run);
  }
  // It may be left out once it has done its work, but other weights cannot come in now.
  if (const std::string& from = setup.recipe.train.from; !from.empty() && from != saved.train.from) {
    refuse_change("train.from", "changed from \"" + saved.train.from + "\" to " + from, run);
  }
  std::vector<std::string> applied;
  for (const recipe::Setting& setting : recipe::all_settings()) {
    const std::string before = setting.print(saved);
    const std::string now = setting.print(setup.recipe);
    if (before == now || setting.on_resume == recipe::OnResume::kFree) continue;
    const std::string change = fmt::format("changed from {} to {}", before, now);
    const bool turns_ema =
        setting.key == "train.ema" && checkpoint.has(Part::kEma) != (setup.recipe.train.ema > 0);
    if (setting.on_resume == recipe::OnResume::kRefused || turns_ema) refuse_change(setting.key, change, run);
    applied.push_back(setting.key + " " + change);
  }
  for (const std::string& change : applied) log::write(change);
}

void set_aside(const fs::path& folder) {
  fs::path aside = folder;
  do {
    aside += ".damaged";
  } while (fs::exists(aside));
  fs::rename(folder, aside);
}

Start resume(const Setup& setup, const RunFolder& run) {
  std::vector<fs::path> damaged;
  for (std::vector steps = engine::checkpoint_steps(run.checkpoints());; steps.pop_back()) {
    const fs::path folder = engine::checkpoint_folder(run.checkpoints(), steps.back());
    std::optional<Checkpoint> checkpoint;
    Start start;
    try {
      checkpoint.emplace(folder);
      start = {checkpoint->state(), checkpoint->weights(Part::kWeights), checkpoint->read(Part::kMoments),
               checkpoint->read(Part::kEma)};
    } catch (const engine::NewerFormat&) {
      throw;
    } catch (const UserError& error) {
      if (steps.size() == 1) throw;
      log::warn("{}: {}; trying the checkpoint before it", error.problem().subject, error.problem().cause);
      damaged.push_back(folder);
      continue;
    }
    check_changes(setup, *checkpoint, run);
    for (const fs::path& passed_over : damaged) set_aside(passed_over);
    log::info("Resuming after step {}", start.state.step);
    return start;
  }
}

engine::Weights weights_of_other_run(const recipe::Recipe& recipe) {
  const fs::path from = recipe.train.from;
  const Checkpoint source = Checkpoint::is_one(from) ? Checkpoint(from) : RunFolder{from}.checkpoint();
  const int64_t rank = source.recipe().lora.rank;
  if (rank > 0 && recipe.lora.rank > 0 && rank != recipe.lora.rank) {
    throw UserError(
        {.subject = "lora.rank",
         .cause = fmt::format("is {}, but train.from holds a LoRA of rank {}", recipe.lora.rank, rank),
         .remedy = fmt::format("give lora.rank={}, or 0 to merge it and train every weight", rank)});
  }
  log::info("Starting from the weights of {}", source.folder().string());
  engine::Weights weights = source.weights(Part::kWeights);
  // Only a base that is still fresh depends on the other run's seed.
  if (!weights.base.empty()) weights.seed = recipe.seed;
  return weights;
}

}  // namespace

Start find_start(const Setup& setup, const RunFolder& run) {
  if (run.has_checkpoint()) return resume(setup, run);

  const recipe::Recipe& recipe = setup.recipe;
  Start start = {.weights = recipe.train.from.empty() ? engine::Weights{.seed = recipe.seed}
                                                      : weights_of_other_run(recipe)};
  start.state.weights_seed = start.weights.seed;
  start.state.model_fingerprint = setup.model->fingerprint();
  if (recipe.lora.rank > 0 && !start.weights.base.empty()) {
    log::info("This LoRA will apply to those weights, not to the model's own");
    start.state.base_digest = Checkpoint::write_base(run.checkpoints(), start.weights.base);
  }
  return start;
}

void check_same_data(const Start& start, const std::string& data_fingerprint, const RunFolder& run) {
  if (start.resumes() && start.state.data_fingerprint != data_fingerprint) {
    refuse_change("data", "a clip, a caption or an encoder has changed since the run began", run);
  }
}

}  // namespace reelflow::jobs
