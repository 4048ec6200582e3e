#include "cli/bench_command.h"
#include "cli/commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
  return reelflow::cli::run_program(argc, argv, [](CLI::App& app) {
    app.set_version_flag("--version", REELFLOW_VERSION);
    app.require_subcommand(1)->failure_message([](const CLI::App* failed, const CLI::Error& error) {
      const bool lacks_command = failed->get_subcommands().empty();
      return std::string("error: ") + (lacks_command ? "begin with one of these commands" : error.what()) +
             "\n\n" + failed->help();
    });
    reelflow::cli::declare_commands(app);
    reelflow::cli::declare_bench(app);
  });
}
