#pragma once

#include <CLI/App.hpp>
#include <functional>

namespace reelflow::cli {

// Lets `declare` add the commands, runs the one that the arguments name, and returns the exit code.
int run_program(int argc, char** argv, const std::function<void(CLI::App&)>& declare) noexcept;

}  // namespace reelflow::cli
