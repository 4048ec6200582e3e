#include "engine/fit.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace reelflow::engine {

std::string Fit::describe() const {
  return fmt::format("{} for weights and their state + {} for activations, of {} usable",
                     format_bytes(weights), format_bytes(activations), format_bytes(usable));
}

void Fit::check(const std::string& job, const std::string& remedy) const {
  if (!fits())
    throw UserError({"memory", fmt::format("{} does not fit: it needs {}", job, describe()), remedy});
}

}  // namespace reelflow::engine
