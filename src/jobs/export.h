#pragma once

#include "base/files.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

// Writes the checkpoint that `recipe.exported` picks as lora.safetensors or transformer/, and returns it.
fs::path export_run(const Setup& setup);

// One file in the dialect of ComfyUI, which Diffusers reads too. `scale` is folded into the up matrices.
void export_lora(const models::Model& model, const nn::NamedTensors& adapters, double scale,
                 const fs::path& file);

}  // namespace reelflow::jobs
