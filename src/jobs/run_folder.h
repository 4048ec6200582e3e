#pragma once

#include <optional>

#include "base/files.h"
#include "engine/checkpoint.h"

namespace reelflow::jobs {

// What lies where in a run's `output`.
struct RunFolder {
  fs::path root;

  fs::path recipe() const { return root / "recipe.yaml"; }
  fs::path metrics() const { return root / "metrics.jsonl"; }
  fs::path log() const { return root / "train.log"; }
  fs::path checkpoints() const { return root / "checkpoints"; }
  fs::path samples() const { return root / "samples"; }
  fs::path exported() const { return root / "export"; }

  // Claims the run for as long as the result lives, or its process, and clears what a dead one left
  // half-written. A UserError if another process has it.
  File lock() const;

  bool has_checkpoint() const { return !engine::checkpoint_steps(checkpoints()).empty(); }
  // That of `step`, else the newest. A UserError if there is none.
  engine::Checkpoint checkpoint(std::optional<int64_t> step = std::nullopt) const;
};

}  // namespace reelflow::jobs
