#include "jobs/run_folder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace reelflow::jobs {

File RunFolder::lock() const {
  make_folders(root);
  File file(root / ".lock", File::Mode::kAppend);
  if (!file.try_lock()) {
    throw UserError({root, "is in use by another run", "wait for it to end, or choose another output"});
  }
  Staged::sweep(checkpoints(), Staged::Writers::kOnlyUs);
  for (const fs::path& folder : {root, samples(), exported()}) Staged::sweep(folder);
  return file;
}

engine::Checkpoint RunFolder::checkpoint(std::optional<int64_t> step) const {
  const std::vector<int64_t> steps = engine::checkpoint_steps(checkpoints());
  if (steps.empty())
    throw UserError({root, "holds no checkpoint", "give the `output` of a run that has saved one"});
  if (step && !std::ranges::binary_search(steps, *step)) {
    throw UserError({root, fmt::format("has no checkpoint of step {}", *step),
                     fmt::format("choose one of {}", fmt::join(steps, ", "))});
  }
  return engine::Checkpoint(engine::checkpoint_folder(checkpoints(), step.value_or(steps.back())));
}

}  // namespace reelflow::jobs
