#include "jobs/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "jobs/inspect_data.h"
#include "jobs/run_folder.h"
#include "models/registry.h"
#include "nn/linear.h"

namespace reelflow::jobs {
namespace {

OrderedJson describe_tensors(const nn::NamedTensors& tensors) {
  int64_t parameters = 0;
  std::map<std::string, int64_t> types;
  OrderedJson description = {{"tensors", tensors.size()}};
  for (const auto& [name, tensor] : tensors) {
    parameters += tensor.numel();
    ++types[std::string(c10::getDtypeNames(tensor.scalar_type()).first)];
    if (name.ends_with(nn::kLoraDown) && tensor.dim() == 2) description["lora_rank"] = tensor.size(0);
  }
  description["parameters"] = parameters;
  description["types"] = types;
  return description;
}

OrderedJson describe_weight_file(const fs::path& path) {
  const nn::TensorFile file = nn::read_safetensors(path);
  OrderedJson description = {{"kind", "weights"}};
  description.update(describe_tensors(file.tensors));
  description["metadata"] = file.metadata;
  return description;
}

OrderedJson describe_checkpoint(const engine::Checkpoint& checkpoint) {
  using Part = engine::Checkpoint::Part;
  OrderedJson description = {{"kind", "checkpoint"},
                             {"model", checkpoint.recipe().model},
                             {"step", checkpoint.state().step},
                             {"samples_seen", checkpoint.state().cursor},
                             {"skipped_steps", checkpoint.state().step - checkpoint.state().updates},
                             {"ema", checkpoint.has(Part::kEma)}};
  description.update(describe_tensors(checkpoint.read(Part::kWeights)));
  // Reading checks each file against its digest.
  checkpoint.read(Part::kMoments);
  checkpoint.read(Part::kEma);
  return description;
}

OrderedJson describe_run(const RunFolder& run) {
  OrderedJson description = {{"kind", "run"}, {"checkpoints", engine::checkpoint_steps(run.checkpoints())}};
  if (run.has_checkpoint()) description["newest"] = describe_checkpoint(run.checkpoint());
  return description;
}

OrderedJson describe_model(const fs::path& folder) {
  const auto model = models::open_model(fs::absolute(folder));
  nn::Parameters parameters({}, {}, nn::Parameters::Use::kInference);
  model->build(parameters, model->spec().blocks);
  return {{"kind", "model"}, {"name", model->spec().name}, {"parameters", parameters.count(false)}};
}

void add_lines(const OrderedJson& object, size_t indent, std::string& text) {
  for (const auto& [key, value] : object.items()) {
    text += fmt::format("{:{}}{}:", "", indent, key);
    if (value.is_object()) {
      add_lines(value, indent + 2, text += '\n');
    } else {
      text += " " + (value.is_string() ? value.get<std::string>() : json_line(value)) + "\n";
    }
  }
}

}  // namespace

OrderedJson inspect(const fs::path& path) {
  if (!fs::exists(path)) throw_file_error(path, "read", ENOENT);
  if (!fs::is_directory(path)) {
    return ascii_lower(path.extension().string()) == ".safetensors" ? describe_weight_file(path)
                                                                    : describe_clip(path);
  }
  if (engine::Checkpoint::is_one(path)) return describe_checkpoint(engine::Checkpoint(fs::canonical(path)));
  if (const RunFolder run{path}; fs::exists(run.metrics()) || run.has_checkpoint()) return describe_run(run);
  if (fs::exists(path / "transformer/config.json")) return describe_model(path);
  return is_store(path) ? describe_store(path) : describe_data_folder(path);
}

std::string format_description(const OrderedJson& description) {
  std::string text;
  add_lines(description, 0, text);
  return printable(text);
}

}  // namespace reelflow::jobs
