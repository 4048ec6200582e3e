#include "jobs/export.h"

#include "base/log.h"
#include "jobs/run_folder.h"
#include "nn/linear.h"

namespace reelflow::jobs {
namespace {

void export_transformer(const models::Model& model, const nn::NamedTensors& weights, const fs::path& folder) {
  Staged staged(folder);
  make_folders(staged.path());
  File(staged.path() / "config.json", File::Mode::kReplace).write(model.diffusers_config());
  nn::write_safetensors(staged.path() / "diffusion_pytorch_model.safetensors", weights);
  staged.commit();
}

}  // namespace

void export_lora(const models::Model& model, const nn::NamedTensors& adapters, double scale,
                 const fs::path& file) {
  nn::NamedTensors renamed;
  for (const auto& [name, tensor] : adapters) {
    const bool scaled = scale != 1 && name.ends_with(nn::kLoraUp);
    renamed[model.exported_lora_name(name)] = scaled ? tensor.cpu().mul(scale) : tensor;
  }
  Staged staged(file);
  nn::write_safetensors(staged.path(), renamed);
  staged.commit();
}

fs::path export_run(const Setup& setup) {
  const recipe::Recipe::Export& settings = setup.recipe.exported;
  const RunFolder run{setup.recipe.output};
  const engine::Checkpoint checkpoint = run.checkpoint(settings.step);
  const auto part = checkpoint.choose(settings.weights);
  const recipe::Recipe::Lora lora = checkpoint.recipe().lora;

  const fs::path folder = settings.to.empty() ? run.exported() : fs::path(settings.to);
  fs::path result = folder / (lora.rank > 0 ? "lora.safetensors" : "transformer");
  // Elsewhere, what has that name may be a model's only copy.
  if (folder != run.exported() && fs::exists(result)) {
    throw UserError({result, "exists already", "remove it, or choose another export.to"});
  }
  if (lora.rank > 0) {
    export_lora(*setup.model, checkpoint.read(part), lora.scale(), result);
  } else {
    export_transformer(*setup.model, checkpoint.read(part), result);
  }
  log::info("Exported the {} weights of step {}", part == engine::Checkpoint::Part::kEma ? "EMA" : "live",
            checkpoint.state().step);
  return result;
}

}  // namespace reelflow::jobs
