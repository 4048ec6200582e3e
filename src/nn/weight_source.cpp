#include "nn/weight_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/error.h"

namespace reelflow::nn {
namespace {

[[noreturn]] void refuse(const std::string& origin, const std::string& cause) {
  throw UserError({.subject = origin,
                   .cause = cause,
                   .remedy = "check that these weights belong to this model and its configuration"});
}

}  // namespace

WeightSource::WeightSource(NamedTensors tensors, std::string origin)
    : remaining_(std::move(tensors)), origin_(std::move(origin)) {}

WeightSource::WeightSource(const std::vector<std::filesystem::path>& files)
    : origin_(files.size() == 1 ? files.front() : files.at(0).parent_path()) {
  for (const auto& file : files) {
    NamedTensors shard = read_safetensors(file).tensors;
    remaining_.merge(shard);
    if (!shard.empty()) refuse(origin_, fmt::format("holds {} twice", shard.begin()->first));
  }
}

at::Tensor WeightSource::take(const std::string& name, at::IntArrayRef shape) {
  const auto node = remaining_.extract(name);
  if (node.empty()) refuse(origin_, "lacks the tensor " + name);
  const at::Tensor& tensor = node.mapped();
  if (tensor.sizes() != shape) {
    refuse(origin_, fmt::format("{} has the shape [{}], not [{}]", name, fmt::join(tensor.sizes(), ", "),
                                fmt::join(shape, ", ")));
  }
  if (!tensor.is_floating_point() || tensor.itemsize() < 2) {
    refuse(origin_, fmt::format("{} is quantised ({})", name, c10::toString(tensor.scalar_type())));
  }
  return tensor;
}

void WeightSource::check_all_taken() const {
  if (remaining_.empty()) return;
  refuse(origin_, fmt::format("holds {} tensor(s) that the model does not use, first {}", remaining_.size(),
                              remaining_.begin()->first));
}

}  // namespace reelflow::nn
