#include "base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {

std::string beside(const std::string& path, std::string_view suffix) {
  std::error_code error;
  const std::string target =
      std::filesystem::is_symlink(path, error) ? std::filesystem::weakly_canonical(path, error).string() : path;
  return (target.empty() ? path : target) + std::string(suffix);
}

FileLock::FileLock(const std::string& path) : lock_path_(beside(path, ".lock")) {
  constexpr mode_t kForAll = 0666;
  // Its last holder removes the file, perhaps between the opening and the locking here.
  for (struct stat status{}; status.st_nlink == 0;) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kForAll);
    if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor_, &status) == 0) continue;
    const int reason = errno;
    if (descriptor_ >= 0) close(descriptor_);
    if (reason == EWOULDBLOCK)
      fail("another server is writing {}. Stop it first, or use another file. serve --read-only can share it",
           printable(path));
    fail("cannot write {}: {}", printable(lock_path_), std::generic_category().message(reason));
  }
}

FileLock::~FileLock() {
  struct stat status{};
  if (fstat(descriptor_, &status) == 0 && status.st_size == 0)
    unlink(lock_path_.c_str());  // one with bytes is not ours
  close(descriptor_);
}

void FileLock::check_is_free(const std::string& path) {
  std::error_code error;
  if (std::filesystem::exists(beside(path, ".lock"), error)) const FileLock lock(path);
}

}  // namespace schuss
