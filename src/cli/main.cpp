#include "cli/bench_command.h"
#include "cli/commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
  return reelflow::cli::run_program(argc, argv, [](CLI::App& app) {
    app.set_version_flag("--version", REELFLOW_VERSION);
    app.require_subcommand(1)->failure_message(CLI::FailureMessage::help);
    reelflow::cli::declare_commands(app);
    reelflow::cli::declare_bench(app);
  });
}
