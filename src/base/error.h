#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace reelflow {

struct Problem {
  std::string subject;  // The file or setting at fault.
  std::string cause;
  std::string remedy;
};

// A failure that the user can fix. It ends the program with code 2.
class UserError : public std::runtime_error {
 public:
  explicit UserError(Problem problem);
  const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
};

// Throws a UserError for a failed system call, with a remedy that suits `error_number`.
[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view action,
                                   int error_number);

// Guards the program's own assumptions. A failure is a bug, and ends the program with code 1.
inline void require(bool holds, std::string_view expectation) {
  if (!holds) throw std::logic_error("expected that " + std::string(expectation));
}

}  // namespace reelflow
