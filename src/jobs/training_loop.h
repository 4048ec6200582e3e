#pragma once

#include "data/dataset.h"
#include "engine/checkpoint.h"
#include "engine/trainer.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

// Takes the steps that the run has left, recording and saving them, and ends with a checkpoint.
// `host_reserve` is the host memory that a step needs.
void run_steps(const Setup& setup, const data::Dataset& dataset, engine::Trainer& trainer,
               engine::RunState state, int64_t host_reserve);

}  // namespace reelflow::jobs
