#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.h"

namespace reelflow {

// EXPECT_THAT([&] { ... }, refused_with("words of the message"));
inline auto refused_with(const std::string& words) {
  return testing::ThrowsMessage<UserError>(testing::HasSubstr(words));
}

}  // namespace reelflow
