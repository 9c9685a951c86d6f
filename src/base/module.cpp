#include "base/module.h"

#include <dlfcn.h>

#include "base/fail.h"

namespace schuss {

Module::Module(std::string_view name, std::string_view need, bool shares_symbols)
    : file_name_(fmt::format("libschuss_{}.so", name)),
      handle_(dlopen(file_name_.c_str(), RTLD_NOW | (shares_symbols ? RTLD_GLOBAL : RTLD_LOCAL))) {
  if (handle_ == nullptr) fail("{} ({})", need, dlerror());
}

void* Module::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail("{} is not a module of this schuss. Build it again", file_name_);
  return address;
}

}  // namespace schuss
