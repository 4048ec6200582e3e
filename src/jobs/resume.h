#pragma once

#include "engine/checkpoint.h"
#include "jobs/run_folder.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

// Where a run starts: its own newest checkpoint, else `train.from`, else the model.
struct Start {
  engine::RunState state;
  engine::Weights weights;
  nn::NamedTensors moments;  // Empty unless the run resumes.
  nn::NamedTensors ema;

  bool resumes() const { return !moments.empty(); }
};

// Logs each changed setting that applies, and refuses by name one that the checkpoint cannot serve.
// A damaged checkpoint is set aside if an earlier one is whole.
Start find_start(const Setup& setup, const RunFolder& run);

// A run's data is fixed when it starts.
void check_same_data(const Start& start, const std::string& data_fingerprint, const RunFolder& run);

}  // namespace reelflow::jobs
