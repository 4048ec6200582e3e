#pragma once

#include <vector>

#include "nn/parameters.h"
#include "ops/kernels.h"
#include "recipe/recipe.h"

namespace reelflow::engine {

// The rate of `step`, counted from 1, in a run of `total` steps.
double learning_rate(const recipe::Recipe::Train& train, int64_t step, int64_t total);

// All that training changes, as whole fp32 tensors under the names of the weights.
struct TrainedTensors {
  nn::NamedTensors weights;
  nn::NamedTensors moments;  // Each name twice, behind "mean." and "square.".
  nn::NamedTensors ema;      // Empty if the run keeps none.
};

// AdamW on the fp32 masters, with clipping and an optional moving average.
class Optimizer {
 public:
  // The average starts from the weights as they are now.
  Optimizer(const nn::Parameters& parameters, const recipe::Recipe::Train& train);
  static int64_t bytes(const nn::Parameters& parameters, const recipe::Recipe::Train& train);

  // fp64, on the device, without waiting for it.
  at::Tensor gradient_norm() const;
  // Both leave the gradients at zero. `number` counts updates from 1.
  void update(int64_t number, double rate, double gradient_norm);
  void discard_gradients();

  // Views of the live buffers.
  TrainedTensors tensors() const;

 private:
  recipe::Recipe::Train train_;
  std::vector<const nn::Buffer*> layouts_;
  std::vector<ops::AdamwBuffers> buffers_;
};

}  // namespace reelflow::engine
