#pragma once

#include <cstdint>

namespace reelflow {

// Bytes of the machine's memory, within the limits of the process's container or job.
struct HostMemory {
  int64_t total = 0;
  int64_t available = 0;
};
HostMemory host_memory();

}  // namespace reelflow
