#pragma once

#include <cstdint>

#include "base/files.h"

namespace reelflow::report {

struct StepMetrics {
  int64_t step = 0;
  double loss = 0;  // Written as null if it is not finite, as is the norm.
  double grad_norm = 0;
  double lr = 0;
  double step_time = 0;
  int64_t tokens = 0;
};

// metrics.jsonl: one line for each step, once, however often the run resumed.
class MetricsFile {
 public:
  // Drops what a dead run wrote after `steps_done`, since those steps will be taken again.
  MetricsFile(const fs::path& path, int64_t steps_done);

  void append(const StepMetrics& metrics);
  // Before a checkpoint, so that no step it holds lacks its line. Safe beside append().
  void sync() { file_.sync(); }

 private:
  File file_;
};

}  // namespace reelflow::report
