#include "nn/linear.h"

#include <ATen/ops/empty_like.h>

#include <cmath>

#include "ops/autograd.h"
#include "ops/fused.h"
#include "ops/product.h"

namespace reelflow::nn {
namespace {

using at::Tensor;
using ops::add_product;
using ops::product;

// One weight with a part for each module.
const Weight* declare_stacked(Parameters& parameters, const LinearShape& layer, const Part& like,
                              std::vector<int64_t> shape, Parameters::Type type) {
  std::vector<Part> parts(layer.modules.size(), like);
  for (size_t i = 0; i < parts.size(); ++i) parts[i].name = layer.modules[i] + like.name;
  shape[0] *= std::ssize(parts);
  return &parameters.declare(std::move(parts), std::move(shape), type);
}

}  // namespace

Linear::Linear(Parameters& parameters, const LinearShape& shape)
    : modules_(std::ssize(shape.modules)), scale_(parameters.adapters().scale), gelu_(shape.gelu) {
  const std::vector matrix = {shape.outputs, shape.inputs};
  const Init init = shape.init.value_or(Init::xavier(shape.inputs, shape.outputs));
  matrix_ = declare_stacked(parameters, shape,
                            {".weight", shape.file_shape.empty() ? matrix : shape.file_shape, init}, matrix,
                            shape.type);
  bias_ = declare_stacked(parameters, shape, {".bias", {shape.outputs}}, {shape.outputs},
                          gelu_ ? Parameters::Type::kFp32 : shape.type);

  const int64_t rank = parameters.adapters().rank;
  if (!shape.adapted || rank == 0) return;
  const Part down = {kLoraDown, {rank, shape.inputs}, Init::uniform(1 / std::sqrt(shape.inputs)), true};
  const Part up = {kLoraUp, {shape.outputs, rank}, Init::constant(0), true};
  down_ = declare_stacked(parameters, shape, down, down.shape, shape.type);
  up_ = declare_stacked(parameters, shape, up, up.shape, shape.type);
}

Tensor Linear::operator()(const Tensor& x) const {
  const bool trains = matrix_->trained() || (down_ != nullptr && down_->trained());
  const Tensor input = x.detach();
  const Tensor narrow = down_ != nullptr ? product(input, down_->value.t()) : Tensor();
  const Tensor y = ops::differentiable(
      [&] { return forward(input, narrow); }, {x},
      [this, saved = trains ? input : Tensor(), narrow, to_input = x.requires_grad()](const Tensor& grad) {
        return ops::Tensors{backward(grad, saved, narrow, to_input)};
      },
      trains);
  return gelu_ ? ops::bias_gelu(y, bias_->use()) : y;
}

Tensor Linear::forward(const Tensor& x, const Tensor& narrow) const {
  Tensor y = product(x, matrix_->value.t(), gelu_ ? Tensor() : bias_->value);
  if (!narrow.defined()) return y;
  const auto outputs = y.chunk(modules_, 1);
  const auto narrows = narrow.chunk(modules_, 1);
  const auto ups = up_->value.chunk(modules_, 0);
  for (int64_t i = 0; i < modules_; ++i) add_product(outputs[i], narrows[i], ups[i].t(), scale_);
  return y;
}

Tensor Linear::backward(const Tensor& grad, const Tensor& x, const Tensor& narrow, bool to_input) const {
  if (matrix_->trained()) add_product(matrix_->gradient, grad.t(), x);
  if (bias_->trained() && !gelu_) bias_->gradient.add_(grad.sum(0, false, at::kFloat));
  Tensor of_input = to_input ? product(grad, matrix_->value) : Tensor();
  if (!narrow.defined()) return of_input;

  const Tensor of_narrow = at::empty_like(narrow);
  const auto grads = grad.chunk(modules_, 1);
  const auto narrows = narrow.chunk(modules_, 1);
  const auto of_narrows = of_narrow.chunk(modules_, 1);
  const auto ups = up_->value.chunk(modules_, 0);
  const auto of_ups = up_->gradient.chunk(modules_, 0);
  for (int64_t i = 0; i < modules_; ++i) {
    of_narrows[i].addmm_(grads[i], ups[i], 0, scale_);
    add_product(of_ups[i], grads[i].t(), narrows[i], scale_);
  }
  add_product(down_->gradient, of_narrow.t(), x);
  if (to_input) add_product(of_input, of_narrow, down_->value);
  return of_input;
}

}  // namespace reelflow::nn
