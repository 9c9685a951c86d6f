#pragma once

#include <string>
#include <string_view>

namespace schuss {

/// The path of a file that belongs to this one, and lies beside it whatever link leads there.
std::string beside(const std::string& path, std::string_view suffix);

/// The sole right to write a model, held through MODEL.lock. The kernel ends it however the process ends.
class FileLock {
 public:
  /// Throws if another process has it.
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Throws likewise, and takes nothing.
  static void check_is_free(const std::string& path);

 private:
  std::string lock_path_;
  int descriptor_ = -1;
};

}  // namespace schuss
