#pragma once

#include <CLI/App.hpp>

namespace reelflow::cli {

// The commands that take a recipe, and `inspect`.
void declare_commands(CLI::App& app);

}  // namespace reelflow::cli
