#pragma once

#include <string>
#include <string_view>

namespace reelflow::models::wan {

// Cleans a prompt as Wan does before it tokenises: ftfy's repairs, HTML references, then white space.
// docs/models.md says which of ftfy's repairs are left out.
std::string clean_prompt(std::string_view prompt);

}  // namespace reelflow::models::wan
