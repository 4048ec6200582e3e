#pragma once

#include <vector>

#include "nn/block.h"
#include "ops/replay.h"
#include "plan/memory.h"

namespace reelflow::engine {

// Drives one micro-batch through a denoiser and back, block by block. Autograd sees only one block at a
// time, so recompute is decided here and nowhere else. A stop request is honoured between blocks.
class BlockRunner {
 public:
  BlockRunner(const nn::Denoiser& blocks, const nn::PackedInput& input) : blocks_(blocks), input_(input) {}

  // The prediction, with nothing kept.
  at::Tensor infer() const;

  // The prediction. `keep` has an entry for each block between the embedding and the head.
  at::Tensor forward(const std::vector<plan::Keep>& keep);
  // Adds to the weights' gradients, and frees each block's activations as it goes.
  void backward(const at::Tensor& of_prediction);

 private:
  struct Trace {
    plan::Keep keep;
    nn::Streams inputs;
    nn::Streams outputs;  // With their history; empty until the block is recomputed, if it is to be.
    ops::Replay replay;
  };

  nn::Streams first_streams() const;
  nn::Streams run(size_t block, Trace& trace, ops::Replay::Pass pass) const;

  const nn::Denoiser& blocks_;
  const nn::PackedInput& input_;
  std::vector<Trace> traces_;
};

}  // namespace reelflow::engine
