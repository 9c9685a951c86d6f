#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace schuss {

/// An open file. Every failure is an Error that names it.
class File {
 public:
  /// "-" is standard input.
  static File open(const std::string& path);
  /// An existing one, to read and to write at any place.
  static File open_to_change(const std::string& path);
  static File standard_output();
  /// A private file without a name in $TMPDIR, which the kernel removes however the process ends.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  /// Empty for a pipe.
  std::optional<uint64_t> size() const;
  /// Whether the path now names another file, which has bytes.
  bool was_replaced() const;
  /// Whether read_some() would return at once, after a wait of at most `milliseconds`.
  bool readable_within(int milliseconds) const;
  /// Lets the writer of a pipe run further ahead, where the system allows it.
  void widen_pipe() const;
  /// Returns 0 only at the end.
  size_t read_some(std::span<char> into);
  size_t read_some_at(uint64_t offset, std::span<char> into) const;
  void read_at(uint64_t offset, std::span<char> into) const;
  void write(std::string_view bytes);
  /// Whole lines with users' text in them, which a terminal gets in printable form.
  void write_text(std::string_view lines);
  void write_at(uint64_t offset, std::string_view bytes);
  void resize(uint64_t size);
  /// Sends the bytes from there on towards the disk, so that sync() has less to wait for.
  void start_sync(uint64_t offset) const;
  /// Returns once the contents would survive a power cut.
  void sync();

 private:
  friend class AtomicFile;
  File(int descriptor, std::string name, std::string_view action);
  [[noreturn]] void fail_to(std::string_view action) const;

  int descriptor_;
  std::string name_;
};

/// The absolute path at which a write would arrive. Nothing need be there yet.
std::string behind_links(const std::string& path);

/// Output that replaces its path in one step, once it is whole and on disk. Without commit() it leaves nothing.
class AtomicFile {
 public:
  /// "-" is standard output. That, a pipe, a device and an open descriptor such as /dev/fd/3 are written in place.
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) { file_.write(bytes); }
  void write_text(std::string_view lines) { file_.write_text(lines); }
  /// Later writes go to the file in its new place.
  void commit();

 private:
  File open(const std::string& path);

  std::string target_;  // empty for what is written in place
  std::string draft_;   // the name before the rename
  bool draft_exists_ = false;
  File file_;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace schuss
