#include "engine/optimizer.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace reelflow::engine {

double learning_rate(const recipe::Recipe::Train& train, int64_t step, int64_t total) {
  const auto done = static_cast<double>(step - 1);
  const auto warmup = static_cast<double>(train.warmup);
  if (done < warmup) return std::lerp(train.warmup_from, train.lr, done / warmup);
  if (train.schedule == recipe::Schedule::kConstant) return train.lr;
  const double progress = (done - warmup) / (static_cast<double>(total) - warmup);
  return std::lerp(train.final_lr, train.lr, (1 + std::cos(std::numbers::pi * progress)) / 2);
}

Optimizer::Optimizer(const nn::Parameters& parameters, const recipe::Recipe::Train& train)
    : train_(train), layouts_(parameters.trained_buffers()) {
  for (const nn::Buffer* buffer : layouts_) {
    buffers_.push_back({.value = buffer->value,
                        .master = buffer->master,
                        .gradient = buffer->gradient,
                        .mean = at::zeros_like(buffer->master),
                        .square = at::zeros_like(buffer->master),
                        .ema = train.ema > 0 ? buffer->master.clone() : at::Tensor()});
  }
}

int64_t Optimizer::bytes(const nn::Parameters& parameters, const recipe::Recipe::Train& train) {
  int64_t values = 0;
  for (const nn::Buffer* buffer : parameters.trained_buffers()) values += buffer->size;
  return values * (train.ema > 0 ? 3 : 2) * static_cast<int64_t>(sizeof(float));
}

at::Tensor Optimizer::gradient_norm() const {
  // Short rows in fp32, then fp64: one fp32 sum over a whole block would lose digits.
  std::vector<at::Tensor> rows;
  rows.reserve(buffers_.size());
  for (const auto& buffer : buffers_) {
    rows.push_back(at::linalg_vector_norm(buffer.gradient.view({-1, nn::Buffer::kAlignment}), 2, 1));
  }
  return at::linalg_vector_norm(at::cat(rows), 2, std::nullopt, false, at::kDouble);
}

void Optimizer::update(int64_t number, double rate, double gradient_norm) {
  const bool clips = train_.clip > 0 && gradient_norm > train_.clip;
  const ops::AdamwStep step = {.number = number,
                               .rate = rate,
                               .beta1 = train_.beta1,
                               .beta2 = train_.beta2,
                               .epsilon = train_.epsilon,
                               .weight_decay = train_.weight_decay,
                               .gradient_scale = clips ? train_.clip / gradient_norm : 1,
                               .ema_decay = train_.ema};
  for (const auto& buffer : buffers_) ops::kernels_for(buffer.master).adamw(buffer, step);
}

void Optimizer::discard_gradients() {
  for (const auto& buffer : buffers_) buffer.gradient.zero_();
}

TrainedTensors Optimizer::tensors() const {
  TrainedTensors tensors;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const auto add = [&](nn::NamedTensors& to, const std::string& prefix, const at::Tensor& flat) {
      for (const auto& [name, view] : nn::name_parts(*layouts_[i], flat)) to[prefix + name] = view;
    };
    add(tensors.weights, "", buffers_[i].master);
    add(tensors.moments, "mean.", buffers_[i].mean);
    add(tensors.moments, "square.", buffers_[i].square);
    if (buffers_[i].ema.defined()) add(tensors.ema, "", buffers_[i].ema);
  }
  return tensors;
}

}  // namespace reelflow::engine
