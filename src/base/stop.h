#pragma once

#include <exception>

namespace reelflow {

// Unwinds a job that was asked to stop. The program then ends with 128 + the signal.
class Stopped : public std::exception {
 public:
  explicit Stopped(int signal) : signal_(signal) {}
  int signal() const { return signal_; }
  const char* what() const noexcept override { return "stopped on request"; }

 private:
  int signal_;
};

// From now on SIGTERM, SIGINT and SIGUSR1 only ask for a stop, however often they come.
void catch_stop_signals();
bool stop_requested();
// Long loops call this wherever giving up is safe.
void throw_if_stop_requested();

}  // namespace reelflow
