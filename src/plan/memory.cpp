#include "plan/memory.h"

#include <algorithm>

namespace reelflow::plan {
namespace {

constexpr int64_t kFloatBytes = 4;

int64_t held_by_block(const MemoryModel& model, const Load& load, Keep keep) {
  const spec::ModelSpec& spec = model.spec;
  // Norm statistics and attention's log-sum-exp, for heads as narrow as 16.
  const int64_t statistics = load.video * kFloatBytes * (8 + spec.width / 8);
  const int64_t input = load.video * spec.width * model.value_bytes;
  if (keep == Keep::kInput) return input;
  if (keep == Keep::kAttention) {
    return input + statistics + load.video * spec.block.attention_saved * model.value_bytes;
  }
  const int64_t adapters = (load.video + load.text) * spec.block.adapters * model.lora_rank;
  const int64_t values = load.video * spec.block.video_saved + load.text * spec.block.text_saved + adapters;
  return statistics + values * model.value_bytes;
}

// Inputs, targets, rotary angles, and what the embedding and the head save.
int64_t held_outside_blocks(const MemoryModel& model, const Load& load) {
  const spec::ModelSpec& spec = model.spec;
  const int64_t video =
      (6 * spec.geometry.token_values() + 128) * kFloatBytes + 2 * spec.width * model.value_bytes;
  const int64_t text = (spec.text.width + 3 * spec.width) * model.value_bytes + spec.width * kFloatBytes;
  return load.video * video + load.text * text;
}

// Gradients in flight and the twins' temporaries, at the widest activation or at a norm.
int64_t scratch(const MemoryModel& model, const Load& load) {
  const spec::ModelSpec& spec = model.spec;
  const int64_t at_norm = 7 * spec.width * kFloatBytes;
  const int64_t at_widest = (2 * spec.block.widest + 2 * spec.width) * model.value_bytes;
  return load.video * std::max(at_norm, at_widest) + load.text * at_norm;
}

}  // namespace

int64_t MemoryModel::training_peak(const Load& load, const std::vector<Keep>& keep) const {
  // Whichever block is running is whole, on top of what the blocks before it hold.
  int64_t held = 0;
  for (size_t block = 0; block + 1 < keep.size(); ++block) held += held_by_block(*this, load, keep[block]);
  return held + held_by_block(*this, load, Keep::kEverything) + held_outside_blocks(*this, load) +
         scratch(*this, load);
}

int64_t MemoryModel::inference_peak(const Load& load) const {
  const int64_t live = load.video * (spec.block.widest + 8 * spec.width) * value_bytes;
  return live + held_outside_blocks(*this, load) + scratch(*this, load);
}

}  // namespace reelflow::plan
