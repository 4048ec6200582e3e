#pragma once

#include <cstdint>
#include <vector>

#include "spec/model_spec.h"

namespace reelflow::plan {

// What a block holds from its forward pass to its backward pass. The rest is recomputed.
enum class Keep { kInput, kAttention, kEverything };

// The tokens of a micro-batch.
struct Load {
  int64_t video = 0;
  int64_t text = 0;
};

// Upper bounds on the bytes of activations, without weights or optimiser state.
struct MemoryModel {
  spec::ModelSpec spec;
  int64_t value_bytes = 4;
  int64_t lora_rank = 0;

  // `keep` has an entry for each transformer block.
  int64_t training_peak(const Load& load, const std::vector<Keep>& keep) const;
  int64_t inference_peak(const Load& load) const;
};

}  // namespace reelflow::plan
