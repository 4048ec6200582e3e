#include "nn/parameters.h"

#include <ATen/ops/zeros.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/stop.h"
#include "ops/autograd.h"

namespace reelflow::nn {
namespace {

at::Tensor view_at(const at::Tensor& flat, int64_t offset, at::IntArrayRef shape) {
  return flat.narrow(0, offset, c10::multiply_integers(shape)).view(shape);
}

void allocate(Buffer& buffer, c10::Device device) {
  const auto zeros = [&](at::ScalarType type) {
    return at::zeros({buffer.size}, at::device(device).dtype(type));
  };
  buffer.value = zeros(buffer.dtype);
  if (buffer.trained) {
    buffer.master = buffer.dtype == at::kFloat ? buffer.value : zeros(at::kFloat);
    buffer.gradient = zeros(at::kFloat);
  }
  for (Weight* weight : buffer.weights) {
    weight->value = view_at(buffer.value, weight->offset, weight->shape);
    if (buffer.trained) weight->gradient = view_at(buffer.gradient, weight->offset, weight->shape);
  }
}

}  // namespace

at::Tensor Weight::use() const {
  if (!trained()) return value;
  const auto add_gradient = [this](const at::Tensor& grad) {
    gradient.add_(grad);
    return ops::Tensors{};
  };
  return ops::differentiable([this] { return value; }, {}, add_gradient, /*trains_weights=*/true);
}

Parameters::Parameters(const ops::Placement& placement, const Adapters& adapters, Use use)
    : placement_(placement), adapters_(adapters), use_(use) {}

const Weight& Parameters::declare(std::vector<Part> parts, std::vector<int64_t> shape, Type type) {
  const Buffer wanted = {
      .block = block_,
      .dtype = type == Type::kFp32 ? at::kFloat : placement_.dtype,
      .trained = use_ == Use::kTraining && (adapters_.rank == 0 || parts.at(0).is_adapter)};
  auto buffer = std::ranges::find_if(buffers_, [&](const Buffer& other) {
    return other.block == wanted.block && other.dtype == wanted.dtype && other.trained == wanted.trained;
  });
  if (buffer == buffers_.end()) buffer = buffers_.insert(buffer, wanted);

  Weight& weight = weights_.emplace_back(Weight{std::move(parts), std::move(shape), buffer->size});
  buffer->weights.push_back(&weight);
  buffer->size += (c10::multiply_integers(weight.shape) + Buffer::kAlignment - 1) / Buffer::kAlignment *
                  Buffer::kAlignment;
  return weight;
}

int64_t Parameters::count(bool trained_only) const {
  int64_t count = 0;
  for (const Buffer& buffer : buffers_) {
    if (trained_only && !buffer.trained) continue;
    for (const Weight* weight : buffer.weights) count += c10::multiply_integers(weight->shape);
  }
  return count;
}

int64_t Parameters::bytes() const {
  int64_t bytes = 0;
  for (const Buffer& buffer : buffers_) {
    const size_t fp32_copies = !buffer.trained ? 0 : buffer.dtype == at::kFloat ? 1 : 2;
    bytes += buffer.size * static_cast<int64_t>(at::elementSize(buffer.dtype) + fp32_copies * sizeof(float));
  }
  return bytes;
}

void Parameters::load(const Source& source) {
  for (Buffer& buffer : buffers_) {
    throw_if_stop_requested();
    allocate(buffer, placement_.device);
    const NamedTensors views = name_parts(buffer, buffer.trained ? buffer.master : buffer.value);
    for (const Weight* weight : buffer.weights) {
      for (const Part& part : weight->parts) {
        const at::Tensor tensor = source(part);
        require(tensor.sizes() == at::IntArrayRef(part.shape), "a loaded tensor has its part's shape");
        views.at(part.name).copy_(tensor);
      }
    }
    if (buffer.trained && !buffer.value.is_same(buffer.master)) buffer.value.copy_(buffer.master);
  }
}

std::vector<const Buffer*> Parameters::trained_buffers() const {
  std::vector<const Buffer*> trained;
  for (const Buffer& buffer : buffers_) {
    if (buffer.trained) trained.push_back(&buffer);
  }
  return trained;
}

NamedTensors name_parts(const Buffer& buffer, const at::Tensor& flat) {
  NamedTensors named;
  for (const Weight* weight : buffer.weights) {
    int64_t offset = weight->offset;
    for (const Part& part : weight->parts) {
      offset += (named[part.name] = view_at(flat, offset, part.shape)).numel();
    }
  }
  return named;
}

}  // namespace reelflow::nn
