#pragma once

#include <vector>

#include "base/random.h"
#include "nn/tokens.h"
#include "plan/planner.h"
#include "recipe/recipe.h"

namespace reelflow::engine {

struct CleanSample {
  at::Tensor latent;  // [channels, t, h, w]
  at::Tensor text;    // [tokens, width]
};

struct MicroBatch {
  nn::PackedInput input;
  at::Tensor target;  // fp32 [tokens, values]
  at::Tensor share;   // fp32 [tokens, 1]: what each squared error counts for in the step's loss.
  std::vector<plan::Keep> keep;
};

// A step's work, on the host and ready to copy.
struct Batch {
  std::vector<MicroBatch> micro_batches;
  int64_t tokens = 0;
  double flops = 0;
};

// How many batches are assembled while the device works on another.
inline constexpr int64_t kBatchesAhead = 2;

// Every random choice for a sample comes from this key, with its purpose added.
RandomKey sample_key(int64_t seed, int64_t step, int64_t place);

// Noises the samples and packs them as the planner says. A pure function, safe on any thread.
Batch assemble(const std::vector<CleanSample>& samples, int64_t step, const recipe::Recipe& recipe,
               const plan::Planner& planner, const ops::Placement& placement);

}  // namespace reelflow::engine
