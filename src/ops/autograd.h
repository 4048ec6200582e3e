#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

// The one file pair that knows LibTorch's autograd classes.
namespace reelflow::ops {

using Tensors = std::vector<at::Tensor>;

// From the gradient of an op's output to those of its inputs, in order. Any may be left undefined.
using Backward = std::function<Tensors(const at::Tensor&)>;

// Computes `forward` outside autograd and ties `backward` to its result. What `backward` captures is what
// the op saves, and is freed once it has run. With `trains_weights` it runs even if no input needs it.
at::Tensor differentiable(const std::function<at::Tensor()>& forward, const Tensors& inputs,
                          Backward backward, bool trains_weights = false);

void backpropagate(const Tensors& outputs, const Tensors& gradients);

}  // namespace reelflow::ops
