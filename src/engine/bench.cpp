#include "engine/bench.h"

#include <algorithm>

#include "base/lookahead.h"
#include "base/stopwatch.h"
#include "flow/objective.h"
#include "ops/device.h"

namespace reelflow::engine {

StepTiming time_steps(Trainer& trainer, int64_t samples, const spec::Extent& pixels, int64_t steps) {
  constexpr int64_t kWarmUpSteps = 2;
  constexpr double kRate = 1e-5;
  const spec::ModelSpec& spec = trainer.planner().memory.spec;
  const ops::Placement& placement = trainer.parameters().placement();
  const spec::Extent latent = spec.geometry.latent_of(pixels);
  const CleanSample sample = {
      flow::draw_noise({spec.geometry.channels, latent.frames, latent.height, latent.width}, RandomKey(1)),
      flow::draw_noise({spec.text.length, spec.text.width}, RandomKey(2)).to(placement.dtype)};
  const std::vector batch_samples(samples, sample);

  Lookahead<Batch> batches(0, kWarmUpSteps + steps, kBatchesAhead, [&](int64_t step) {
    ops::work_on_one_core();
    return trainer.assemble(batch_samples, step);
  });
  if (placement.device.is_cuda()) ops::take_gpu_peak();
  StepTiming timing;
  std::vector<double> seconds;
  for (int64_t step = 0; step < kWarmUpSteps + steps; ++step) {
    const Stopwatch watch;
    const Batch batch = batches.next();
    require(trainer.step(batch, kRate).applied, "a timed step is finite, and so includes the optimiser");
    ops::synchronize(placement.device);
    seconds.push_back(watch.seconds());
    timing = {batch.tokens, batch.flops, plan::describe_recompute(batch.micro_batches.front().keep)};
  }
  timing.first_seconds = seconds.front();
  std::sort(seconds.begin() + kWarmUpSteps, seconds.end());
  timing.median_seconds = (seconds[kWarmUpSteps + (steps - 1) / 2] + seconds[kWarmUpSteps + steps / 2]) / 2;
  if (placement.device.is_cuda()) timing.gpu_peak_bytes = ops::take_gpu_peak();
  return timing;
}

}  // namespace reelflow::engine
