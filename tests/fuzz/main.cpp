// schuss-fuzz --target=NAME [--seeds=FOLDER] [libFuzzer's arguments]

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>

#include "base/random.h"
#include "fuzz.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace schuss::fuzz {
namespace {

Target& chosen() {
  static Target target;
  return target;
}

Target target_called(const std::string& name) {
  const std::map<std::string, Target> targets = {{"table", text_target(Format::kCsv)},
                                                 {"libsvm", text_target(Format::kLibsvm)},
                                                 {"vw", text_target(Format::kVw)},
                                                 {"json", request_target()},
                                                 {"model", model_target()},
                                                 {"packed", packed_target()},
                                                 {"log", log_target()}};
  return targets.at(name);
}

/// Shortens what looks like a list together with its count, which changes of single bytes would hardly ever do.
void shorten_a_list(std::string& bytes, Random& random) {
  constexpr std::array<uint64_t, 5> kItemSizes = {1, 4, 4, 8, 16};
  for (size_t at = random.next() % (bytes.size() + 1); at + sizeof(uint64_t) <= bytes.size(); ++at) {
    uint64_t count = 0;
    std::memcpy(&count, &bytes[at], sizeof count);
    if (count == 0 || count > bytes.size() - at) continue;
    const uint64_t dropped = random.below(2) == 0 ? 1 : count;
    count -= dropped;
    std::memcpy(&bytes[at], &count, sizeof count);
    bytes.erase(at + sizeof count, dropped * kItemSizes.at(random.below(kItemSizes.size())));
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });  // at which libFuzzer ends well, after its current input
  for (const std::string& argument : std::vector<std::string>(*argv, *argv + *argc)) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--target=")) chosen() = target_called(value);
    if (!argument.starts_with("--seeds=")) continue;
    for (size_t count = 0; const Case& seed : chosen().seeds())
      std::ofstream(fmt::format("{}/seed-{}", value, count++)) << seed.to_bytes();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return -1;
  const Case input = Case::from_bytes({reinterpret_cast<const char*>(data), size});
  attempt([&] { chosen().run(input); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  Random random(seed, 0);
  if (!chosen().is_stored || size < 2 || random.below(8) == 0) return LLVMFuzzerMutate(data, size, most);
  if (random.below(4) > 0) {  // in place, since the fields after a change of length would all be refused
    const size_t first = random.below(size);
    const size_t length = std::min<size_t>(8, size - first);
    LLVMFuzzerMutate(data + first, length, length);
    return size;
  }
  Case input = Case::from_bytes({reinterpret_cast<const char*>(data), size});
  shorten_a_list(input.parts[random.below(input.parts.size())], random);
  return input.to_bytes().copy(reinterpret_cast<char*>(data), most);
}

}  // namespace schuss::fuzz
// NOLINTEND(readability-identifier-naming)
