#pragma once

#include <optional>
#include <vector>

#include "engine/batch.h"
#include "engine/fit.h"
#include "engine/optimizer.h"
#include "engine/weights.h"

namespace reelflow::engine {

struct StepResult {
  double loss = 0;
  double gradient_norm = 0;  // Before clipping.
  bool applied = false;      // False if either is not finite: the weights are then as they were.
};

// A denoiser with its optimiser and planner. Constructing one allocates nothing, so that a run can be
// refused before any weight is read.
class Trainer {
 public:
  // `blocks` shortens the model, for a timing trial.
  Trainer(const models::Model& model, recipe::Recipe recipe, const ops::Placement& placement,
          std::optional<int64_t> blocks = std::nullopt);

  const nn::Parameters& parameters() const { return parameters_; }
  const plan::Planner& planner() const { return planner_; }
  // With the most recompute that the recipe allows.
  Fit least_memory(int64_t tokens) const;
  // Of the plan for a batch of samples with these token counts.
  Fit planned_memory(const std::vector<int64_t>& tokens) const;

  void load(const Weights& weights);
  // For timing: reads no file, and leaves no weight at zero, where hardware would run cooler and faster.
  void load_random();
  // After load(), to go on from a checkpoint.
  void restore(const nn::NamedTensors& moments, const nn::NamedTensors& ema, int64_t updates,
               const std::string& origin);

  // Safe on any thread.
  Batch assemble(const std::vector<CleanSample>& samples, int64_t step) const;
  // Adds the batch's gradients to the buffers, and returns its loss on the device.
  at::Tensor accumulate(const Batch& batch) const;
  // Waits for the device once, for the loss and the norm. If it throws, the weights are as they were.
  StepResult step(const Batch& batch, double rate);

  int64_t updates() const { return updates_; }
  TrainedTensors tensors() const { return optimizer_->tensors(); }

 private:
  const models::Model& model_;
  recipe::Recipe recipe_;
  nn::Parameters parameters_;
  nn::Denoiser denoiser_;
  Fit fit_;
  plan::Planner planner_;
  std::optional<Optimizer> optimizer_;
  int64_t updates_ = 0;
};

}  // namespace reelflow::engine
