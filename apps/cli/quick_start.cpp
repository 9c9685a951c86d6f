// While it is loaded, Highway 1.0's library spends 4 ms, half of a small run, on measuring the clock for its own
// benchmarks. Nothing here uses those, and a program's definition takes the place of a library's.

#include <hwy/nanobenchmark.h>

[[gnu::visibility("default")]] uint64_t hwy::platform::TimerResolution() { return 1; }
