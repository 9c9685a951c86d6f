#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>

#include "base/text.h"
#include "cli/commands.h"
#include "schuss/error.h"

namespace {

int complain(const char* message, int status) {
  std::fprintf(stderr, "schuss: %s\n", schuss::printable_lines(message).c_str());
  return status;
}

/// Or else a lock or a client's connection would get the number of a closed one, and the messages. Its use still fails.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_PATH);
  }
}

}  // namespace

int main(int argc, char** argv) {
  reserve_standard_streams();
  // A closed pipe or a file size limit then shows as a failed write, with a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (const auto call = schuss::cli::parse_call(argc, argv)) schuss::cli::run(*call);
    return 0;
  } catch (const schuss::UsageError& error) {
    return complain(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return complain("out of memory. Lower --memory, --bits or the size of the model, or pass --stream", 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}
