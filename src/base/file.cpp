#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

constexpr mode_t kPrivate = 0600;
constexpr mode_t kOrdinary = 0666;

std::string unique_name(const std::string& stem) { return fmt::format("{}.{:08x}.tmp", stem, std::random_device()()); }
std::string folder_of(const std::string& path) { return std::filesystem::path(path).parent_path().string(); }

/// The shell has opened it, and has said whether it is to be emptied.
bool names_a_descriptor(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

}  // namespace

File::File(int descriptor, std::string name, std::string_view action)
    : descriptor_(descriptor), name_(std::move(name)) {
  // In the place of a closed standard error, a model would have the messages written into it.
  if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
    descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
  }
  if (descriptor_ < 0) fail_to(action);
}

File File::open(const std::string& path) {
  if (path == "-") return {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input", "read"};
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "read"};
}

File File::open_to_change(const std::string& path) { return {::open(path.c_str(), O_RDWR | O_CLOEXEC), path, "write"}; }

File File::standard_output() { return {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output", "write"}; }

File File::temporary() {
  std::error_code error;
  const std::string folder = std::filesystem::temp_directory_path(error).string();
  if (error) fail("cannot use the folder for temporary files: {}. Set TMPDIR to a folder that exists", error.message());
  const std::string path = unique_name(folder + "/schuss");
  File file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kPrivate),
            fmt::format("a temporary file in {} (TMPDIR names another folder)", folder), "write");
  unlink(path.c_str());
  return file;
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::fail_to(std::string_view action) const {
  const std::string reason = std::generic_category().message(errno);
  fail("cannot {} {}: {}", action, printable(name_), reason);
}

std::optional<uint64_t> File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_to("read");
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

bool File::was_replaced() const {
  struct stat ours{};
  struct stat named{};
  if (fstat(descriptor_, &ours) != 0 || stat(name_.c_str(), &named) != 0) return false;
  return named.st_size > 0 && (named.st_ino != ours.st_ino || named.st_dev != ours.st_dev);
}

bool File::readable_within(int milliseconds) const {
  pollfd request{.fd = descriptor_, .events = POLLIN, .revents = 0};
  return poll(&request, 1, milliseconds) > 0;
}

void File::widen_pipe() const { fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20); }

size_t File::read_some(std::span<char> into) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, into.data(), into.size()));
  if (count < 0) fail_to("read");
  return static_cast<size_t>(count);
}

size_t File::read_some_at(uint64_t offset, std::span<char> into) const {
  const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset)));
  if (count < 0) fail_to("read");
  return static_cast<size_t>(count);
}

void File::read_at(uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const size_t count = read_some_at(offset, into);
    if (count == 0) fail("{} ends too early", printable(name_));
    into = into.subspan(count);
    offset += count;
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0 && errno != EAGAIN) fail_to("write");
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
    // Any process that shares a pipe can make it non-blocking for all.
    if (pollfd request{.fd = descriptor_, .events = POLLOUT, .revents = 0}; count < 0) poll(&request, 1, -1);
  }
}

void File::write_text(std::string_view lines) {
  isatty(descriptor_) != 0 ? write(printable_lines(lines)) : write(lines);
}

void File::write_at(uint64_t offset, std::string_view bytes) {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail_to("write");
  write(bytes);
}

void File::resize(uint64_t size) {
  if (TEMP_FAILURE_RETRY(ftruncate(descriptor_, static_cast<off_t>(size))) != 0) fail_to("write");
}

void File::start_sync(uint64_t offset) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), 0, SYNC_FILE_RANGE_WRITE);
}

void File::sync() {
  if (fdatasync(descriptor_) != 0) fail_to("write");
}

std::string behind_links(const std::string& path) {
  std::error_code error;
  std::filesystem::path target = std::filesystem::absolute(path, error);
  for (std::error_code none;
       !error && std::filesystem::is_symlink(target, none) && !std::filesystem::exists(target, error);)
    target = target.parent_path() / std::filesystem::read_symlink(target, none);
  if (!error) target = std::filesystem::weakly_canonical(target, error);
  if (error) fail("cannot write {}: {}", printable(path), error.message());
  return target.string();
}

AtomicFile::AtomicFile(const std::string& path) : file_(open(path)) {}

File AtomicFile::open(const std::string& path) {
  if (path == "-") return File::standard_output();
  if (path.find('\0') != std::string::npos) fail<UsageError>("the path {} has a null character", in_quotes(path));
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path)))
    return {::open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC), path, "write"};
  // A rename would replace even a file that its owner has protected.
  if (exists && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) return {-1, path, "write"};

  target_ = behind_links(path);
  draft_ = unique_name(folder_of(target_) + "/.schuss");
  // A file without a name leaves nothing behind after a kill. Network file systems lack them.
  int descriptor = ::open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kOrdinary);
  if (descriptor < 0 && errno == EOPNOTSUPP) {
    descriptor = ::open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kOrdinary);
    draft_exists_ = descriptor >= 0;
  }
  if (descriptor >= 0 && exists) {  // as far as this user may
    std::ignore = fchown(descriptor, geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    fchmod(descriptor, old.st_mode & 0777);
  }
  return {descriptor, path, "write"};
}

AtomicFile::~AtomicFile() {
  if (draft_exists_) unlink(draft_.c_str());
}

void AtomicFile::commit() {
  if (target_.empty()) return;
  if (fsync(file_.descriptor_) != 0) file_.fail_to("write");
  if (!draft_exists_) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.descriptor_);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) file_.fail_to("write");
    draft_exists_ = true;
  }
  if (rename(draft_.c_str(), target_.c_str()) != 0) file_.fail_to("replace");
  draft_exists_ = false;
  // The new name must survive a power cut too, where the folder can be read and its file system can promise that.
  const int folder = ::open(folder_of(std::exchange(target_, {})).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  const File closer(folder, file_.name_, "write");
  if (fsync(closer.descriptor_) != 0 && errno != EINVAL) closer.fail_to("write");
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace schuss
