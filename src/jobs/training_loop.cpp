#include "jobs/training_loop.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/lookahead.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/text.h"
#include "data/draw.h"
#include "jobs/arrays.h"
#include "jobs/saver.h"
#include "ops/device.h"

namespace reelflow::jobs {
namespace {

constexpr int64_t kMostSkipsInARow = 5;

int64_t total_steps(const recipe::Recipe::Train& train, const engine::RunState& state, int64_t samples) {
  if (train.steps > 0) return train.steps;
  const double left =
      std::round(train.epochs * static_cast<double>(samples)) - static_cast<double>(state.cursor);
  return std::max<int64_t>(
      state.step + static_cast<int64_t>(std::ceil(left / static_cast<double>(train.batch))), 1);
}

std::vector<engine::CleanSample> read_samples(const data::Dataset& dataset, const recipe::Recipe& recipe,
                                              int64_t step, int64_t cursor) {
  std::vector<engine::CleanSample> samples;
  for (const int64_t index :
       data::draw(recipe.seed, cursor, recipe.train.batch, std::ssize(dataset.samples))) {
    const data::Sample& sample = dataset.samples[index];
    const RandomKey key = engine::sample_key(recipe.seed, step, std::ssize(samples));
    const bool dropped = key.with("caption dropout").uniform() < recipe.train.caption_dropout;
    samples.push_back({to_tensor(dataset.latent(sample.latent_key)),
                       to_tensor(dataset.text(dropped ? dataset.empty_text_key : sample.text_key))});
  }
  return samples;
}

// Recent steps, fading, since one step's figures mostly show its timestep and its shape.
class RecentSteps {
 public:
  void add(double loss, const engine::Batch& batch, double seconds) {
    const auto fade = [](double& sum, double value) { sum = 0.95 * sum + value; };
    fade(count_, 1);
    fade(loss_, loss);
    fade(tokens_, static_cast<double>(batch.tokens));
    fade(flops_, batch.flops);
    fade(seconds_, seconds);
  }

  std::string describe(double epoch) const {
    return fmt::format("epoch {:.1f}, loss {:.4f}, {} tokens/s, {:.3g} TFLOP/s", epoch, loss_ / count_,
                       format_count(tokens_ / seconds_), flops_ / seconds_ / 1e12);
  }

 private:
  double count_ = 0;
  double loss_ = 0;
  double tokens_ = 0;
  double flops_ = 0;
  double seconds_ = 0;
};

// While an exception is in flight. The step under way had not touched the weights, so they are worth saving,
// unless the cause is one after which the device cannot be trusted.
void save_before_ending(Saver& saver, const engine::RunState& state) {
  try {
    throw;
  } catch (const Stopped&) {
    log::info("Stopping on request: saving step {}", state.step);
  } catch (const UserError&) {
    log::info("Cannot go on: saving step {}", state.step);
  } catch (const c10::OutOfMemoryError&) {
    log::info("Out of memory: saving step {}", state.step);
  }
  saver.save_now(state);
}

[[noreturn]] void refuse_non_finite(int64_t step) {
  throw UserError(
      {.subject = "training",
       .cause = fmt::format("the gradient was not finite up to step {}, too often to go on", step),
       .remedy =
           "the last checkpoint is intact; lower train.lr, or check the model's weights, and run again"});
}

}  // namespace

void run_steps(const Setup& setup, const data::Dataset& dataset, engine::Trainer& trainer,
               engine::RunState state, int64_t host_reserve) {
  const recipe::Recipe& recipe = setup.recipe;
  const int64_t total = total_steps(recipe.train, state, std::ssize(dataset.samples));
  if (state.step >= total) return log::info("Nothing to train: the run has done {} steps", state.step);

  report::MetricsFile metrics(RunFolder{recipe.output}.metrics(), state.step);
  Saver saver(setup, trainer, metrics, state.step, host_reserve);
  Lookahead<engine::Batch> batches(
      state.step + 1, total + 1, engine::kBatchesAhead, [&, first = state](int64_t step) {
        ops::work_on_one_core();
        const int64_t cursor = first.cursor + (step - 1 - first.step) * recipe.train.batch;
        return trainer.assemble(read_samples(dataset, recipe, step, cursor), step);
      });
  Progress progress("Training", total, state.step);
  RecentSteps recent;
  int64_t skips = 0;

  while (state.step < total) {
    const Stopwatch watch;
    const double rate = engine::learning_rate(recipe.train, state.step + 1, total);
    engine::Batch batch;
    engine::StepResult result;
    try {
      batch = batches.next();
      result = trainer.step(batch, rate);
    } catch (...) {
      save_before_ending(saver, state);
      throw;
    }
    state.step += 1;
    state.cursor += recipe.train.batch;
    state.updates = trainer.updates();
    metrics.append({state.step, result.loss, result.gradient_norm, rate, watch.seconds(), batch.tokens});

    skips = result.applied ? 0 : skips + 1;
    if (skips >= kMostSkipsInARow || skips == total) refuse_non_finite(state.step);
    if (skips > 0) {
      log::warn("step {} is skipped: its gradient is not finite", state.step);
      continue;
    }
    recent.add(result.loss, batch, watch.seconds());
    progress.update(state.step, recent.describe(static_cast<double>(state.cursor) /
                                                static_cast<double>(dataset.samples.size())));
    if (state.step < total) saver.save_if_due(state, watch.seconds());
  }
  saver.save_now(state);
}

}  // namespace reelflow::jobs
