#include "data/dataset.h"

#include "data/store.h"

namespace reelflow::data {

Array Dataset::latent(const std::string& key) const { return store->read(Table::kLatents, key); }

Array Dataset::text(const std::string& key) const { return store->read(Table::kText, key); }

}  // namespace reelflow::data
