#pragma once

#include <CLI/App.hpp>

namespace reelflow::cli {

void declare_bench(CLI::App& app);

}  // namespace reelflow::cli
