#include "report/metrics.h"

#include <charconv>
#include <fstream>

#include "base/json.h"

namespace reelflow::report {
namespace {

int64_t bytes_up_to_step(const fs::path& path, int64_t last_step) {
  constexpr std::string_view kStart = R"({"step":)";
  std::ifstream lines(path);
  int64_t bytes = 0;
  for (std::string line; std::getline(lines, line) && !lines.eof(); bytes += std::ssize(line) + 1) {
    int64_t step = 0;
    if (line.starts_with(kStart))
      std::from_chars(line.data() + kStart.size(), line.data() + line.size(), step);
    if (step > last_step) break;
  }
  return bytes;
}

}  // namespace

MetricsFile::MetricsFile(const fs::path& path, int64_t steps_done) : file_(path, File::Mode::kAppend) {
  file_.truncate(bytes_up_to_step(path, steps_done));
}

void MetricsFile::append(const StepMetrics& metrics) {
  file_.write(json_line({{"step", metrics.step},
                         {"loss", metrics.loss},
                         {"grad_norm", metrics.grad_norm},
                         {"lr", metrics.lr},
                         {"step_time", metrics.step_time},
                         {"tokens", metrics.tokens}}) +
              "\n");
}

}  // namespace reelflow::report
