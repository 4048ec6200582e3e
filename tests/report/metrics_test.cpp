#include "report/metrics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "support/temp_folder.h"

namespace reelflow::report {
namespace {

TEST(MetricsFile, AResumedRunDropsLaterStepsAndATornLine) {
  const TempFolder folder;
  const fs::path path = folder / "metrics.jsonl";
  for (int64_t step = 1; step <= 3; ++step) MetricsFile(path, step - 1).append({.step = step, .loss = 1});
  File(path, File::Mode::kAppend).write(R"({"ste)");
  MetricsFile(path, 3).append({.step = 4, .loss = 1});
  EXPECT_EQ(parse_json(split(read_file(path, 9999), "\n").at(3), "line")["step"], 4);

  MetricsFile(path, 2).append({.step = 3, .loss = std::nan("")});
  const auto lines = split(read_file(path, 9999), "\n");
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(parse_json(lines[1], "line")["loss"], 1);
  EXPECT_TRUE(parse_json(lines[2], "line")["loss"].is_null());
}

}  // namespace
}  // namespace reelflow::report
