#pragma once

#include <string>
#include <string_view>

namespace schuss {

/// A part of schuss that is loaded on demand, and stays until the process ends. cmake/modules.cmake says where.
class Module {
 public:
  /// Loads libschuss_NAME.so. If it cannot, the error is `need` and the loader's reason. With `shares_symbols`, what
  /// it links is visible to libraries loaded later, as plug-ins need.
  Module(std::string_view name, std::string_view need, bool shares_symbols = false);

  const std::string& file_name() const { return file_name_; }
  template <class Function>
  void look_up(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  void* address_of(const char* symbol) const;

  std::string file_name_;
  void* handle_;
};

}  // namespace schuss
