// Runs the denoiser for the Python tests: denoiser_probe ACTION INPUT OUTPUT [key=value ...].
// INPUT holds latent.N and text.N; OUTPUT gets what ACTION makes of them.

#include <ATen/ops/scalar_tensor.h>

#include <iostream>

#include "base/json.h"
#include "engine/checkpoint.h"
#include "engine/generator.h"
#include "engine/trainer.h"
#include "flow/objective.h"
#include "models/registry.h"
#include "ops/device.h"
#include "recipe/recipe_file.h"
#include "recipe/resolve.h"

namespace reelflow::engine {
namespace {

using nn::NamedTensors;
using std::to_string;

struct Probe {
  std::unique_ptr<models::Model> model;
  recipe::Recipe recipe;
  ops::Placement placement;
  std::vector<CleanSample> samples;
  Weights weights;

  spec::Extent grid_of(const at::Tensor& latent) const {
    return model->spec().geometry.tokens_of_latent({latent.size(1), latent.size(2), latent.size(3)});
  }

  std::unique_ptr<Generator> generator() const {
    auto made =
        std::make_unique<Generator>(*model, nn::Adapters{recipe.lora.rank, recipe.lora.scale()}, placement);
    made->load(weights);
    return made;
  }

  // All samples in one pack, the N-th at the timestep 100 + 333.3 N.
  NamedTensors predict() const {
    const spec::Extent& patch = model->spec().geometry.patch;
    std::vector<nn::NoisySample> noisy;
    noisy.reserve(samples.size());
    for (const auto& [latent, text] : samples) {
      noisy.push_back({grid_of(latent), nn::to_tokens(latent, patch), text,
                       100 + 333.3 * static_cast<double>(noisy.size())});
    }
    NamedTensors results;
    for (const at::Tensor& tokens : generator()->predict(noisy)) {
      const size_t index = results.size();
      results[to_string(index)] = nn::to_latent(tokens, noisy[index].grid, patch);
    }
    return results;
  }

  // From latent.0 as the noise, with text.0 as the prompt and text.1 as the negative one.
  NamedTensors sample() const {
    return {{"latent", generator()->generate(samples[0].latent, {samples[0].text, samples[1].text},
                                             recipe.sample, [] {})}};
  }

  // The draws of every step, so that another trainer can take the same steps.
  NamedTensors draws() const {
    const spec::Extent& patch = model->spec().geometry.patch;
    NamedTensors results;
    for (int64_t step = 1; step <= recipe.train.steps; ++step) {
      for (int64_t place = 0; place < std::ssize(samples); ++place) {
        const RandomKey key = sample_key(recipe.seed, step, place);
        const std::string suffix = to_string(step) + "." + to_string(place);
        const at::Tensor& latent = samples[place].latent;
        results["sigma." + suffix] =
            at::scalar_tensor(flow::draw_sigma(recipe.flow, key.with("timestep")), at::kDouble);
        results["noise." + suffix] =
            nn::to_latent(flow::draw_noise(nn::to_tokens(latent, patch).sizes(), key.with("noise")),
                          grid_of(latent), patch);
      }
    }
    return results;
  }

  NamedTensors gradients() const {
    Trainer trainer(*model, recipe, placement);
    trainer.load(weights);
    NamedTensors results = draws();
    results["loss"] = trainer.accumulate(trainer.assemble(samples, 1));
    for (const nn::Buffer* buffer : trainer.parameters().trained_buffers()) {
      for (const auto& [name, gradient] : nn::name_parts(*buffer, buffer->gradient))
        results["gradient." + name] = gradient;
    }
    return results;
  }

  NamedTensors train() const {
    Trainer trainer(*model, recipe, placement);
    trainer.load(weights);
    NamedTensors results = draws();
    for (int64_t step = 1; step <= recipe.train.steps; ++step) {
      const StepResult result = trainer.step(trainer.assemble(samples, step),
                                             learning_rate(recipe.train, step, recipe.train.steps));
      results["norm." + to_string(step)] = at::scalar_tensor(result.gradient_norm);
    }
    const TrainedTensors tensors = trainer.tensors();
    for (const auto& [name, tensor] : tensors.weights) results["weight." + name] = tensor;
    for (const auto& [name, tensor] : tensors.ema) results["ema." + name] = tensor;
    return results;
  }

  // Prints the names and shapes, with nothing allocated.
  NamedTensors shapes() const {
    const Trainer trainer(*model, recipe, placement);
    Json shapes;
    for (const nn::Buffer& buffer : trainer.parameters().buffers()) {
      for (const nn::Weight* weight : buffer.weights) {
        for (const nn::Part& part : weight->parts) shapes[part.name] = part.shape;
      }
    }
    std::cout << shapes;
    return {};
  }
};

void run(const std::vector<std::string>& arguments) {
  auto layers = recipe::read_arguments({arguments.begin() + 3, arguments.end()});
  Probe probe = {models::open_model(recipe::resolve(layers).model)};
  layers.insert(layers.begin(), probe.model->spec().defaults);
  probe.recipe = recipe::resolve(layers);
  probe.placement = ops::open_device(probe.recipe);
  if (!probe.recipe.train.from.empty()) {
    const Checkpoint checkpoint(probe.recipe.train.from);
    probe.weights = checkpoint.weights(checkpoint.choose(probe.recipe.sample.weights));
  }
  const NamedTensors input = nn::read_safetensors(arguments[1]).tensors;
  for (size_t i = 0; i < input.size() / 2; ++i)
    probe.samples.push_back({input.at("latent." + to_string(i)), input.at("text." + to_string(i))});

  const std::map<std::string, NamedTensors (Probe::*)() const> actions = {{"predict", &Probe::predict},
                                                                          {"sample", &Probe::sample},
                                                                          {"gradients", &Probe::gradients},
                                                                          {"train", &Probe::train},
                                                                          {"shapes", &Probe::shapes}};
  nn::write_safetensors(arguments[2], (probe.*actions.at(arguments[0]))());
}

}  // namespace
}  // namespace reelflow::engine

int main(int argc, char** argv) try {
  reelflow::engine::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
