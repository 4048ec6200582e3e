#include "base/stop.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace reelflow {
namespace {

std::atomic<int> first_signal = 0;

void note_signal(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) sigaction(signal, &action, nullptr);
}

bool stop_requested() { return first_signal != 0; }

void throw_if_stop_requested() {
  if (stop_requested()) throw Stopped(first_signal);
}

}  // namespace reelflow
