#include "cuda/loaded_module.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/fail.h"

namespace schuss::cuda {
namespace {

constexpr const char* kFileName = "libschuss_cuda.so";

/// Beside the program, where a build leaves it, or else just the name, for the system to search for.
std::filesystem::path module_path() {
  std::error_code error;
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(kFileName);
  return !error && std::filesystem::exists(beside, error) ? beside : kFileName;
}

template <class Function>
void look_up(void* module, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(module, name));
  if (function == nullptr) fail("{} is not the CUDA module of schuss. Build it again", module_path().string());
}

}  // namespace

LoadedModule load_module() {
  void* module = dlopen(module_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) {
    fail("--device cuda needs the CUDA module, which is built only where nvcc is found ({})", dlerror());
  }
  decltype(&schuss_cuda_version) version = nullptr;
  look_up(module, "schuss_cuda_version", version);
  if (version() != kModuleVersion) fail("{} is from another version of schuss. Build it again", module_path().string());

  decltype(&schuss_cuda_check) check = nullptr;
  look_up(module, "schuss_cuda_check", check);
  if (const char* message = check()) fail("--device cuda found no GPU to use: {}. Leave out --device", message);

  LoadedModule loaded{};
  look_up(module, "schuss_cuda_open", loaded.open);
  look_up(module, "schuss_cuda_close", loaded.close);
  look_up(module, "schuss_cuda_begin", loaded.begin);
  look_up(module, "schuss_cuda_borrow", loaded.borrow);
  look_up(module, "schuss_cuda_send", loaded.send);
  look_up(module, "schuss_cuda_finish", loaded.finish);
  return loaded;
}

}  // namespace schuss::cuda
