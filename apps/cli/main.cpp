#include <csignal>
#include <cstdio>
#include <new>

#include "cli/commands.h"
#include "schuss/error.h"

namespace {

int complain(const char* message, int status) {
  std::fprintf(stderr, "schuss: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then shows as a failed write, with a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (const auto call = schuss::cli::parse_call(argc, argv)) schuss::cli::run(*call);
    return 0;
  } catch (const schuss::UsageError& error) {
    return complain(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return complain("out of memory. Lower --memory or --bits, or pass --stream", 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}
