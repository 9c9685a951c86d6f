#include "cuda/loaded_module.h"

#include "base/fail.h"
#include "base/module.h"

namespace schuss::cuda {

LoadedModule load_module() {
  const Module module("cuda", "--device cuda needs the CUDA module, which is built only where nvcc is found");
  decltype(&schuss_cuda_version) version = nullptr;
  module.look_up("schuss_cuda_version", version);
  if (version() != kModuleVersion) fail("{} is from another version of schuss. Build it again", module.file_name());

  decltype(&schuss_cuda_check) check = nullptr;
  module.look_up("schuss_cuda_check", check);
  if (const char* message = check()) fail("--device cuda found no GPU to use: {}. Leave out --device", message);

  LoadedModule loaded{};
  module.look_up("schuss_cuda_open", loaded.open);
  module.look_up("schuss_cuda_close", loaded.close);
  module.look_up("schuss_cuda_begin", loaded.begin);
  module.look_up("schuss_cuda_borrow", loaded.borrow);
  module.look_up("schuss_cuda_send", loaded.send);
  module.look_up("schuss_cuda_finish", loaded.finish);
  module.look_up("schuss_cuda_begin_steps", loaded.begin_steps);
  module.look_up("schuss_cuda_finish_steps", loaded.finish_steps);
  return loaded;
}

}  // namespace schuss::cuda
