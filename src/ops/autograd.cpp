#include "ops/autograd.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <algorithm>
#include <utility>

namespace reelflow::ops {
namespace {

namespace autograd = torch::autograd;

class ClosureNode final : public autograd::Node {
 public:
  ClosureNode(Backward backward, const Tensors& inputs)
      : Node(autograd::collect_next_edges(inputs)), backward_(std::move(backward)) {}

  Tensors apply(Tensors&& gradients) override {
    return gradients[0].defined() ? backward_(gradients[0]) : Tensors(num_outputs());
  }
  void release_variables() override { backward_ = nullptr; }

 private:
  Backward backward_;
};

}  // namespace

at::Tensor differentiable(const std::function<at::Tensor()>& forward, const Tensors& inputs,
                          Backward backward, bool trains_weights) {
  const bool recorded = c10::GradMode::is_enabled() &&
                        (trains_weights || std::ranges::any_of(inputs, &at::Tensor::requires_grad));
  const c10::NoGradGuard outside_autograd;
  if (!recorded) return forward();
  // The history goes on a fresh alias, so that `backward` may hold the result without making a cycle.
  at::Tensor output = forward().variable_data();
  autograd::set_history(output, std::make_shared<ClosureNode>(std::move(backward), inputs));
  return output;
}

void backpropagate(const Tensors& outputs, const Tensors& gradients) {
  // One device, so handing each block to the engine's device thread would only add latency.
  auto& state = c10::AutogradState::get_tls_state();
  state.set_multithreading_enabled(false);
  autograd::backward(outputs, gradients);
}

}  // namespace reelflow::ops
