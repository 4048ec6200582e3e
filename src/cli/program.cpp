#include "cli/program.h"

#include <c10/util/Exception.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/log.h"
#include "base/stop.h"

namespace reelflow::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kUserCanFix = 2;
constexpr int kSignalled = 128;

int fail(int code, const std::string& message) {
  log::write("error: " + message);
  return code;
}

}  // namespace

int run_program(int argc, char** argv, const std::function<void(CLI::App&)>& declare) noexcept try {
  // A closed pipe or a file size limit should be an error where it is met, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  CLI::App app("Turns captioned clips into a trained video diffusion model.", "reelflow");
  declare(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUserCanFix;
  }
  return 0;
} catch (const Stopped& stopped) {
  log::write("Stopped. The same command goes on from here.");
  return kSignalled + stopped.signal();
} catch (const UserError& error) {
  return fail(kUserCanFix, error.what());
} catch (const std::filesystem::filesystem_error& error) {
  return fail(kUserCanFix, error.what());
} catch (const c10::OutOfMemoryError& error) {
  return fail(kUserCanFix, fmt::format("{}\nFree the GPU of other programs, or lower memory.limit",
                                       error.what_without_backtrace()));
} catch (const c10::Error& error) {
  return fail(kFailed, error.what_without_backtrace());
} catch (const std::exception& error) {
  return fail(kFailed, error.what());
}

}  // namespace reelflow::cli
