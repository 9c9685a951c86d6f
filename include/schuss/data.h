#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "schuss/options.h"

namespace schuss {

class Origin;

/// Where rows come from: files, text in memory or, through schuss/arrays.h, arrays and Arrow streams. Cheap to copy.
class Data {
 public:
  using Origins = std::vector<std::shared_ptr<const Origin>>;

  // NOLINTBEGIN(google-explicit-constructor): paths are the usual data
  /// Files and folders, or "-" for standard input.
  Data(std::vector<std::string> paths) : paths_(std::move(paths)) {}
  Data(std::initializer_list<std::string> paths) : paths_(paths) {}
  Data(const std::string& path) : paths_{path} {}
  Data(const char* path) : paths_{path} {}
  // NOLINTEND(google-explicit-constructor)
  explicit Data(Origins origins) : origins_(std::move(origins)) {}

  /// What a file would hold. The bytes must outlive their use. Without a format, the options or the content decide.
  /// Messages call it by `name`.
  static Data text(std::string_view bytes, std::optional<Format> format = std::nullopt, std::string name = "the text");

  /// As they were given. Empty for data in memory.
  const std::vector<std::string>& paths() const { return paths_; }
  /// One for each file or object, in order. Throws for a path that does not exist.
  Origins origins() const;

 private:
  std::vector<std::string> paths_;
  Origins origins_;
};

}  // namespace schuss
