#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/memory.h"
#include "recipe/recipe.h"

namespace reelflow::plan {

struct MicroBatch {
  std::vector<int64_t> places;  // In the step's batch.
  std::vector<Keep> keep;       // For each transformer block.
  int64_t peak_bytes = 0;       // Of activations.
};

// The micro-batches of a step, in the order they run. Their gradients add up.
using Plan = std::vector<MicroBatch>;

struct Planner {
  MemoryModel memory;
  int64_t budget = 0;       // Bytes for activations.
  int64_t pack_tokens = 0;  // The device gains nothing from larger packs.
  recipe::Recompute recompute = recipe::Recompute::kAuto;

  // The smallest budget that can train a sample of this many tokens.
  int64_t least_budget(int64_t tokens) const;
  // A pure function of the samples' token counts. Samples are packed as far as that costs no recompute;
  // one that is too large even alone recomputes the least that fits. Each must be within least_budget().
  Plan plan(const std::vector<int64_t>& tokens) const;
};

// "none", "keep-attention" or "all" where the blocks agree; else how many do what.
std::string describe_recompute(const std::vector<Keep>& keep);

}  // namespace reelflow::plan
