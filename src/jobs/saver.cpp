#include "jobs/saver.h"

#include <fmt/core.h>

#include "base/host_memory.h"
#include "jobs/export.h"
#include "ops/device.h"

namespace reelflow::jobs {
namespace {

// Empty if the host cannot spare the memory.
std::optional<engine::TrainedTensors> snapshot(engine::TrainedTensors tensors, int64_t reserve) {
  const std::array parts = {&tensors.weights, &tensors.moments, &tensors.ema};
  int64_t bytes = 0;
  for (const nn::NamedTensors* part : parts) {
    for (const auto& [name, tensor] : *part) bytes += static_cast<int64_t>(tensor.nbytes());
  }
  if (bytes + bytes / 2 + reserve > host_memory().available) return std::nullopt;
  for (nn::NamedTensors* part : parts) {
    for (auto& [name, tensor] : *part) tensor = tensor.to(at::kCPU, at::kFloat, false, /*copy=*/true);
  }
  return tensors;
}

}  // namespace

Saver::Saver(const Setup& setup, const engine::Trainer& trainer, report::MetricsFile& metrics,
             int64_t saved_step, int64_t host_reserve)
    : setup_(setup),
      trainer_(trainer),
      metrics_(metrics),
      saved_step_(saved_step),
      host_reserve_(host_reserve) {}

void Saver::save_if_due(const engine::RunState& state, double step_seconds) {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    writing_.get();
  const recipe::Recipe::Checkpoint& settings = setup_.recipe.checkpoint;
  const bool by_steps = settings.every > 0 && state.step / settings.every > saved_step_ / settings.every;
  const bool by_time = since_save_.seconds() + step_seconds >= 60 * settings.minutes;
  if (!by_steps && !by_time) return;

  finish_writing();
  since_save_ = {};
  if (auto copy = snapshot(trainer_.tensors(), host_reserve_)) {
    saved_step_ = state.step;
    writing_ = std::async(std::launch::async, [this, state, copy = std::move(copy)]() mutable {
      ops::work_on_one_core();
      write(state, *copy);
      copy.reset();
    });
  } else {
    save_now(state);
  }
}

void Saver::save_now(const engine::RunState& state) {
  finish_writing();
  if (state.step != saved_step_) write(state, trainer_.tensors());
  saved_step_ = state.step;
}

void Saver::finish_writing() {
  if (writing_.valid()) writing_.get();
}

void Saver::write(const engine::RunState& state, const engine::TrainedTensors& tensors) const {
  const recipe::Recipe& recipe = setup_.recipe;
  const RunFolder run{recipe.output};
  // The checkpoint comes last: once it has its name, nothing of its step is written again.
  metrics_.sync();
  if (recipe.lora.rank > 0) {
    const bool live = tensors.ema.empty() || recipe.exported.weights == recipe::Weights::kLive;
    export_lora(*setup_.model, live ? tensors.weights : tensors.ema, recipe.lora.scale(),
                run.exported() / fmt::format("lora-step-{:08}.safetensors", state.step));
  }
  engine::Checkpoint::write(engine::checkpoint_folder(run.checkpoints(), state.step), state, tensors);
  engine::keep_newest_checkpoints(run.checkpoints(), recipe.checkpoint.keep);
}

}  // namespace reelflow::jobs
