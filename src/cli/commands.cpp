#include "cli/commands.h"

#include <fmt/core.h>

#include <iostream>

#include "base/stop.h"
#include "jobs/demo.h"
#include "jobs/export.h"
#include "jobs/init.h"
#include "jobs/inspect.h"
#include "jobs/prepare.h"
#include "jobs/sample.h"
#include "jobs/train.h"
#include "ops/device.h"
#include "recipe/recipe_file.h"
#include "recipe/resolve.h"

namespace reelflow::cli {
namespace {

using Paths = std::vector<fs::path>;

std::string settings_help() {
  std::string help =
      "Arguments: [RECIPE.yaml] [key=value ...]. The command line wins.\n\nSettings, with their defaults:\n";
  for (const recipe::Setting& setting : recipe::all_settings()) {
    help += fmt::format("  {:<30} {}\n", setting.key + "=" + setting.fallback, setting.help);
  }
  return help;
}

// `job` returns what it wrote, which is the command's output.
void declare_job(CLI::App& app, const std::string& name, const std::string& summary,
                 Paths (*job)(const jobs::Layers&)) {
  CLI::App* command = app.add_subcommand(name, summary)->footer(settings_help);
  command->allow_extras();
  command->callback([command, job] {
    for (const fs::path& path : job(recipe::read_arguments(command->remaining())))
      std::cout << path.string() << '\n';
  });
}

Paths prepare(const jobs::Layers& layers) {
  const auto [recipe, model] = jobs::set_up(layers);
  recipe::require_setting(recipe.data, "data");
  recipe::require_setting(recipe.store, "output");
  catch_stop_signals();
  jobs::prepare(recipe, model->spec(), model->encoders(), ops::open_device(recipe));
  return {recipe.store};
}

Paths sample(const jobs::Layers& layers) {
  const jobs::Setup setup = jobs::set_up_on_run(layers);
  const recipe::Recipe::Sample& settings = setup.recipe.sample;
  recipe::require_setting(settings.prompt, "sample.prompt");
  return jobs::sample(setup, {{settings.prompt, settings.seed.value_or(setup.recipe.seed), settings.to}});
}

Paths export_run(const jobs::Layers& layers) {
  recipe::require_setting(recipe::resolve(layers).output, "output");
  return {jobs::export_run(jobs::set_up_on_run(layers))};
}

void declare_inspect(CLI::App& app) {
  const auto path = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand(
      "inspect", "Describe a clip, data set, store, run, checkpoint, model or weight file");
  command->add_option("path", *path)->required();
  const CLI::Option* json = command->add_flag("--json")->description("Print one line of JSON");
  command->callback([path, json] {
    const OrderedJson description = jobs::inspect(*path);
    std::cout << (json->count() > 0 ? json_line(description) + "\n" : jobs::format_description(description));
  });
}

}  // namespace

void declare_commands(CLI::App& app) {
  using jobs::Layers;
  declare_job(app, "demo", "Make a small data set, train on it and sample from it, with no download",
              [](const Layers& layers) { return jobs::demo(layers); });
  declare_job(app, "init", "Write a commented recipe that suits the data and this machine",
              [](const Layers& layers) { return Paths{jobs::init(layers)}; });
  declare_job(app, "prepare", "Encode into the store whatever it lacks", prepare);
  declare_job(app, "train", "Prepare if needed, resume if possible, train and export",
              [](const Layers& layers) { return Paths{jobs::train(jobs::set_up(layers))}; });
  declare_job(app, "sample", "Turn a prompt into an mp4, with a run's weights or a model's", sample);
  declare_job(app, "export", "Write a checkpoint as files that Diffusers and ComfyUI load", export_run);
  declare_inspect(app);
}

}  // namespace reelflow::cli
