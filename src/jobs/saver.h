#pragma once

#include <future>

#include "base/stopwatch.h"
#include "engine/trainer.h"
#include "jobs/run_folder.h"
#include "jobs/setup.h"
#include "report/metrics.h"

namespace reelflow::jobs {

// Saves a run: when, and without holding up training.
class Saver {
 public:
  // `host_reserve` is the host memory that training itself may need while a save is under way.
  Saver(const Setup& setup, const engine::Trainer& trainer, report::MetricsFile& metrics, int64_t saved_step,
        int64_t host_reserve);

  // After each step. A failed background save throws from the next call of either.
  void save_if_due(const engine::RunState& state, double step_seconds);
  // Returns once `state` is on disk.
  void save_now(const engine::RunState& state);

 private:
  void write(const engine::RunState& state, const engine::TrainedTensors& tensors) const;
  void finish_writing();

  const Setup& setup_;
  const engine::Trainer& trainer_;
  report::MetricsFile& metrics_;
  int64_t saved_step_;
  int64_t host_reserve_;
  Stopwatch since_save_;
  std::future<void> writing_;  // Last, so that its thread ends before the rest goes.
};

}  // namespace reelflow::jobs
