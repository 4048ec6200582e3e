#include "jobs/sample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "engine/generator.h"
#include "flow/objective.h"
#include "jobs/run_folder.h"
#include "media/video_writer.h"
#include "ops/device.h"

namespace reelflow::jobs {
namespace {

spec::Extent pixels_of(const Setup& setup) {
  const recipe::Recipe& recipe = setup.recipe;
  const recipe::Size size = recipe.sample.size.value_or(recipe.video.size);
  const int64_t frames = recipe.sample.frames.value_or(recipe.video.frames.back());
  setup.model->spec().geometry.check_sides(size.width, size.height, "sample.size");
  setup.model->spec().geometry.check_frames(frames, "sample.frames");
  return {frames, size.height, size.width};
}

struct ChosenWeights {
  engine::Weights weights;
  nn::Adapters adapters;
};

ChosenWeights choose_weights(const recipe::Recipe& recipe) {
  const RunFolder run{recipe.output};
  const bool named = recipe.sample.step || recipe.sample.weights == recipe::Weights::kEma;
  if (!named && (recipe.output.empty() || !run.has_checkpoint())) {
    log::info("Sampling from {} as it is{}", recipe.model,
              recipe.output.empty() ? "" : ": the run has no checkpoint");
    return {{.seed = recipe.seed}};
  }
  const engine::Checkpoint checkpoint = run.checkpoint(recipe.sample.step);
  const auto part = checkpoint.choose(recipe.sample.weights);
  log::info("Sampling from the {} weights of step {}",
            part == engine::Checkpoint::Part::kEma ? "EMA" : "live", checkpoint.state().step);
  const recipe::Recipe::Lora lora = checkpoint.recipe().lora;
  return {checkpoint.weights(part), {lora.rank, lora.scale()}};
}

std::vector<engine::Prompt> encode_prompts(const Setup& setup, const std::vector<VideoRequest>& requests,
                                           const ops::Placement& placement) {
  const auto encoder = setup.model->encoders().text.load(placement);
  const auto encode = [&](const std::string& text, const char* setting) {
    if (!is_utf8(text))
      throw UserError({setting, "is not UTF-8", "type it in a UTF-8 terminal, or put it in a recipe"});
    const models::EncodedText encoded = encoder->encode(text);
    if (encoded.cut)
      log::warn("{} is cut to the model's {} tokens", setting, setup.model->spec().text.length);
    return encoded.states;
  };
  const at::Tensor negative = encode(setup.recipe.sample.negative, "sample.negative");
  std::vector<engine::Prompt> prompts;
  prompts.reserve(requests.size());
  for (const VideoRequest& request : requests)
    prompts.push_back({encode(request.prompt, "sample.prompt"), negative});
  return prompts;
}

std::vector<at::Tensor> generate_latents(const Setup& setup, const std::vector<VideoRequest>& requests,
                                         const ops::Placement& placement) {
  const recipe::Recipe& recipe = setup.recipe;
  const spec::Geometry& geometry = setup.model->spec().geometry;
  const spec::Extent pixels = pixels_of(setup);
  const ChosenWeights chosen = choose_weights(recipe);
  engine::Generator generator(*setup.model, chosen.adapters, placement);
  generator.memory(pixels, recipe)
      .check("this video", "lower sample.frames or sample.size, or use a device with more memory");

  const std::vector<engine::Prompt> prompts = encode_prompts(setup, requests, placement);
  generator.load(chosen.weights);
  const spec::Extent cells = geometry.latent_of(pixels);
  Progress progress("Sampling", std::ssize(requests) * recipe.sample.steps);
  int64_t done = 0;
  std::vector<at::Tensor> latents;
  for (size_t i = 0; i < requests.size(); ++i) {
    const at::Tensor noise = flow::draw_noise({geometry.channels, cells.frames, cells.height, cells.width},
                                              RandomKey(requests[i].seed).with("starting noise"));
    latents.push_back(generator.generate(noise, prompts[i], recipe.sample, [&] { progress.update(++done); }));
    if (!latents.back().isfinite().all().item<bool>()) {
      throw UserError({"sample", "the model's output is not finite",
                       "use an earlier checkpoint, or lower sample.guidance"});
    }
  }
  return latents;
}

// Only ASCII letters and digits of the prompt reach the name, and no earlier video is replaced.
fs::path unused_name(const fs::path& folder, const std::string& prompt) {
  std::string letters = ascii_lower(prompt.substr(0, 60));
  std::ranges::replace_if(letters, [](unsigned char byte) { return std::isalnum(byte) == 0; }, ' ');
  const std::string stem =
      trim(letters).empty() ? "sample" : fmt::to_string(fmt::join(split(letters, " "), "-"));
  fs::path path = folder / (stem + ".mp4");
  for (int number = 2; fs::exists(path); ++number) path = folder / fmt::format("{}-{}.mp4", stem, number);
  return path;
}

void write_video(const models::Autoencoder& autoencoder, const at::Tensor& latent, const Setup& setup,
                 const fs::path& path) {
  const spec::Extent pixels = pixels_of(setup);
  media::VideoWriter writer(path, pixels.width, pixels.height, setup.recipe.video.fps);
  autoencoder.decode(latent, [&](const at::Tensor& frames) {
    for (const at::Tensor& frame : frames.add(1).mul_(127.5).round_().to(at::kByte).contiguous().unbind(0)) {
      writer.add({frame.const_data_ptr<uint8_t>(), frame.nbytes()});
    }
  });
  writer.finish();
}

// Found out before the minutes of sampling, not after.
void check_writable(const fs::path& path) {
  if (ascii_lower(path.extension().string()) != ".mp4" || fs::is_directory(path)) {
    throw UserError(
        {"sample.to", path.string() + " is not the name of an mp4 file", "give one that ends in .mp4"});
  }
  const Staged trial(path);
  const File opened(trial.path(), File::Mode::kReplace);
}

}  // namespace

std::vector<fs::path> sample(const Setup& setup, const std::vector<VideoRequest>& requests) {
  const fs::path folder =
      setup.recipe.output.empty() ? fs::current_path() : RunFolder{setup.recipe.output}.samples();
  const auto path_of = [&](const VideoRequest& request) {
    return request.to.empty() ? unused_name(folder, request.prompt) : request.to;
  };
  for (const VideoRequest& request : requests) check_writable(path_of(request));

  const ops::Placement placement = ops::open_device(setup.recipe);
  log::info("Device: {}", ops::describe(placement));
  const std::vector<at::Tensor> latents = generate_latents(setup, requests, placement);

  const auto autoencoder = setup.model->encoders().video.load(placement);
  std::vector<fs::path> paths;
  for (size_t i = 0; i < requests.size(); ++i)
    write_video(*autoencoder, latents[i], setup, paths.emplace_back(path_of(requests[i])));
  return paths;
}

}  // namespace reelflow::jobs
