#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace reelflow {
namespace {

std::string remedy_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "free some disk space and run the same command again; what was saved is intact";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check its permissions, or choose another place";
    default:
      return "check the path";
  }
}

}  // namespace

UserError::UserError(Problem problem)
    : std::runtime_error(fmt::format("{}: {}; {}", problem.subject, problem.cause, problem.remedy)),
      problem_(std::move(problem)) {}

void throw_file_error(const std::filesystem::path& path, std::string_view action, int error_number) {
  throw UserError(
      {.subject = path,
       .cause = fmt::format("cannot be {} ({})", action, std::generic_category().message(error_number)),
       .remedy = remedy_for(error_number)});
}

}  // namespace reelflow
