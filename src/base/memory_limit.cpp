#include "base/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace schuss {

uint64_t memory_limit() {
  uint64_t limit = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t bytes = 0; std::ifstream(path) >> bytes) limit = std::min(limit, bytes);
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit bound{}; getrlimit(resource, &bound) == 0) limit = std::min<uint64_t>(limit, bound.rlim_cur / 2);
  }
  return limit;
}

}  // namespace schuss
