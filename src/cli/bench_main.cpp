#include "cli/bench_command.h"
#include "cli/program.h"

// `reelflow bench` alone, for machines without FFmpeg.
int main(int argc, char** argv) {
  return reelflow::cli::run_program(
      argc, argv, [](CLI::App& app) { reelflow::cli::declare_bench(*app.require_subcommand(1)); });
}
