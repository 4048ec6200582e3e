#include "cli/bench_command.h"

#include <fmt/core.h>

#include <cmath>
#include <iostream>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/bench.h"
#include "models/registry.h"
#include "ops/device.h"
#include "recipe/resolve.h"
#include "recipe/values.h"

namespace reelflow::cli {
namespace {

struct Arguments {
  std::vector<std::string> shapes;
  std::string model = "1.3b";
  int64_t lora = 0;
  std::vector<std::string> setups = {"tuned"};
  std::string attention = "default";
  std::vector<std::string> recomputes;
  int64_t steps = 4;
  std::string precision = "bf16";
  std::string device = "auto";
};

const std::map<std::string, std::string> kModels = {
    {"tiny", "wan-shallow"}, {"1.3b", "wan-1.3b"}, {"14b", "wan-14b"}};

struct Shape {
  int64_t samples;
  spec::Extent pixels;
};

Shape read_shape(const std::string& text, const spec::Geometry& geometry) {
  std::vector<int64_t> sides;
  for (const std::string& piece : split(text, "xX"))
    sides.push_back(std::strtoll(piece.c_str(), nullptr, 10));
  if (sides.size() != 4 || sides[0] < 1 || sides[0] > 4096 ||
      text.find_first_not_of("0123456789xX") != std::string::npos) {
    throw UserError({text, "is not a shape", "write BATCHxFRAMESxHEIGHTxWIDTH, such as 1x81x480x832"});
  }
  geometry.check_frames(sides[1], text);
  geometry.check_sides(sides[3], sides[2], text);
  return {sides[0], {sides[1], sides[2], sides[3]}};
}

double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

// Empty if the shape does not fit.
OrderedJson measure(const models::Model& model, const recipe::Recipe& recipe, const Shape& shape,
                    int64_t steps) {
  const ops::Placement placement = ops::open_device(recipe);
  engine::Trainer trainer(model, recipe, placement);
  if (!trainer.least_memory(model.spec().geometry.tokens_of(shape.pixels).volume()).fits()) return {};
  trainer.load_random();
  const engine::StepTiming timing = engine::time_steps(trainer, shape.samples, shape.pixels, steps);
  const auto peak = timing.gpu_peak_bytes;
  return {{"tokens", timing.tokens},
          {"attention", placement.device.is_cuda() && placement.dtype == at::kBFloat16 ? "cudnn" : "default"},
          {"recompute", timing.recompute},
          {"first_step_s", rounded(timing.first_seconds, 100)},
          {"step_s", rounded(timing.median_seconds, 1e4)},
          {"model_tflops", rounded(timing.flops / timing.median_seconds / 1e12, 100)},
          {"peak_gib", peak ? OrderedJson(rounded(static_cast<double>(*peak) / 0x1p30, 10)) : OrderedJson()},
          {"precision", recipe::print(recipe.precision)},
          {"kernels", ops::using_fused_kernels() ? "fused" : "aten"}};
}

void bench(const Arguments& arguments) {
  const auto model =
      models::open_model(kModels.contains(arguments.model) ? kModels.at(arguments.model) : arguments.model);
  recipe::Recipe recipe = recipe::resolve({model->spec().defaults,
                                           {{"lora.rank", std::to_string(arguments.lora)},
                                            {"precision", arguments.precision},
                                            {"device", arguments.device}}});
  for (const std::string& shape : arguments.shapes) read_shape(shape, model->spec().geometry);
  const c10::Device device = ops::open_device(recipe).device;

  for (const std::string& setup : arguments.setups) {
    const bool tuned = setup == "tuned";
    recipe.kernels = tuned && device.is_cuda() && ops::fused_kernels_built() ? recipe::Kernels::kFused
                                                                             : recipe::Kernels::kAten;
    const auto recomputes = arguments.recomputes.empty() ? std::vector<std::string>{tuned ? "auto" : "all"}
                                                         : arguments.recomputes;
    for (const std::string& shape : arguments.shapes) {
      OrderedJson result;
      for (size_t i = 0; i < recomputes.size() && result.empty(); ++i) {
        recipe::parse(recomputes[i], recipe.memory.recompute);
        result = measure(*model, recipe, read_shape(shape, model->spec().geometry), arguments.steps);
      }
      OrderedJson line = {{"device", ops::device_name(device)},
                          {"model", arguments.model},
                          {"lora", arguments.lora},
                          {"setup", setup},
                          {"shape", shape}};
      line.update(result.empty() ? OrderedJson{{"error", "out of memory"}} : result);
      std::cout << json_line(line) << '\n' << std::flush;
    }
  }
}

}  // namespace

void declare_bench(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("bench", "Time a training step at given shapes; one JSON line each");
  command->option_defaults()->always_capture_default();
  command->add_option("shapes", arguments->shapes, "BATCHxFRAMESxHEIGHTxWIDTH, in pixels")->required();
  command->add_option("--model", arguments->model, "tiny, 1.3b, 14b, or a model; weights are always fresh");
  command->add_option("--lora", arguments->lora, "rank; 0 trains every weight");
  command
      ->add_option("--setup", arguments->setups,
                   "tuned: fused kernels, planned recompute; stock: their twins, all recomputed")
      ->check(CLI::IsMember({"stock", "tuned"}));
  command->add_option("--attention", arguments->attention, "both are cuDNN for bf16 on a GPU")
      ->check(CLI::IsMember({"default", "cudnn"}));
  command->add_option("--recompute", arguments->recomputes, "the first of these that fits")
      ->check(CLI::IsMember(recipe::choices(recipe::Recompute{})));
  command->add_option("--steps", arguments->steps, "timed steps, after two to warm up")
      ->check(CLI::Range(1, 100'000));
  command->add_option("--precision", arguments->precision)->check(CLI::IsMember({"bf16", "fp32"}));
  command->add_option("--device", arguments->device)->check(CLI::IsMember(recipe::choices(recipe::Device{})));
  command->callback([arguments] { bench(*arguments); });
}

}  // namespace reelflow::cli
