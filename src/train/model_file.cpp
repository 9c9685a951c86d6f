#include "train/model_file.h"

#include "base/archive.h"
#include "base/sealed_file.h"
#include "formats/byte_stream.h"

namespace schuss {
namespace {

constexpr FileKind kModelFile{"\x89SCHUSS\n", 1, "a schuss model"};

}  // namespace

ModelFile read_model_file(const std::string& path) {
  ByteStream stream(path, nullptr);
  FrameReader frames(kModelFile, stream.name(), [&](std::span<char> into) { return stream.read(into); });
  Buffer<char> bytes;
  frames.read_frame(bytes);
  frames.expect_end();
  ModelFile file;
  try {
    ArchiveReader archive({bytes.data(), bytes.size()});
    archive(file.model, file.run);
    expect_well_formed(archive.done() && (file.model || file.run));
    if (file.model) file.model->check();
  } catch (const Malformed& error) {
    frames.fail_damaged(error.what());
  }
  return file;
}

void write_model_file(const ModelData* model, const RunState* run, AtomicFile& file) {
  ArchiveWriter archive;
  archive(model != nullptr);
  if (model != nullptr) archive(*model);
  archive(run != nullptr);
  if (run != nullptr) archive(*run);
  const WriteBytes write = [&](std::string_view bytes) { file.write(bytes); };
  write_envelope(kModelFile, write);
  write_frame(archive.bytes(), 0, write);
  file.commit();
}

}  // namespace schuss
