#pragma once

#include <optional>
#include <string>

#include "engine/trainer.h"

namespace reelflow::engine {

struct StepTiming {
  int64_t tokens = 0;
  double flops = 0;
  std::string recompute;
  double first_seconds = 0;
  double median_seconds = 0;
  std::optional<int64_t> gpu_peak_bytes;
};

// Times whole steps, as `train` takes them, on `samples` random latents with prompts of full length.
// The median is over `steps` of them, after two to warm up. The trainer must be loaded, and they must fit.
StepTiming time_steps(Trainer& trainer, int64_t samples, const spec::Extent& pixels, int64_t steps);

}  // namespace reelflow::engine
