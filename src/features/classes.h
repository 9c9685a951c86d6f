#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace schuss {

/// The classes of a label. Spellings of one number are one class, and so are words that differ in letter case alone.
class Classes {
 public:
  Classes() = default;
  /// Each class takes the name of its first spelling.
  explicit Classes(std::span<const std::string> spellings);

  size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  std::optional<size_t> find(std::string_view spelling) const;
  size_t find_or_add(std::string_view spelling);

  /// Orders numbers by value and words by their bytes, with `last` at the end. Returns the old position of each class.
  std::vector<size_t> sort(std::optional<size_t> last);

  void swap(size_t a, size_t b);

  void serialize(auto& archive) {
    archive(names_, ignores_case_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) index();
  }

 private:
  std::string identity(std::string_view spelling) const;
  void index();

  std::vector<std::string> names_;
  bool ignores_case_ = true;
  std::unordered_map<std::string, size_t> positions_;
};

}  // namespace schuss
