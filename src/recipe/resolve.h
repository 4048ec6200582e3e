#pragma once

#include <string>
#include <vector>

#include "recipe/settings.h"

namespace reelflow::recipe {

// An unknown key is a UserError that suggests the nearest. `source` says where it was found.
const Setting& find_setting(const std::string& key, const std::string& source = "the command line");

// Later layers win. Checks each value and how they fit together, and makes paths absolute.
Recipe resolve(const std::vector<Values>& layers);
Values values_of(const Recipe& recipe);

// Throws a UserError if the setting `key`, which has `value`, was not given.
void require_setting(const std::string& value, const std::string& key);

}  // namespace reelflow::recipe
