#include "train/model_file.h"

#include "base/archive.h"
#include "base/fail.h"
#include "base/sealed_file.h"
#include "base/text.h"
#include "formats/byte_stream.h"

namespace schuss {
namespace {

constexpr FileKind kModelFile{"\x89SCHUSS\n", 1, "a schuss model"};

ModelFile read_model(ByteStream& stream) {
  FrameReader frames(kModelFile, stream.name(), [&](std::span<char> into) { return stream.read(into); });
  Buffer<char> bytes;
  frames.read_frame(bytes);
  frames.expect_end();
  ModelFile file;
  unpacking(stream.name(), [&] {
    ArchiveReader archive({bytes.data(), bytes.size()});
    archive(file.model, file.run);
    expect_well_formed(archive.done() && (file.model || file.run));
    if (file.model) file.model->check();
  });
  return file;
}

void write_model(const ModelData* model, const RunState* run, const WriteBytes& write) {
  ArchiveWriter archive;
  archive(model != nullptr);
  if (model != nullptr) archive(*model);
  archive(run != nullptr);
  if (run != nullptr) archive(*run);
  write_envelope(kModelFile, write);
  write_frame(archive.bytes(), 0, write);
}

}  // namespace

void ModelFile::expect_model(std::string_view name) const {
  if (model) return;
  fail("{} is a checkpoint from before there was a model. Finish its run with --resume, or start its server again",
       printable(name));
}

ModelFile read_model_file(const std::string& path) {
  ByteStream stream(path, nullptr);
  return read_model(stream);
}

ModelFile read_model_bytes(std::string_view bytes, const std::string& name) {
  ByteStream stream(bytes, name);
  return read_model(stream);
}

std::string model_file_bytes(const ModelData* model, const RunState* run) {
  std::string bytes;
  write_model(model, run, [&](std::string_view part) { bytes += part; });
  return bytes;
}

void write_model_file(const ModelData* model, const RunState* run, AtomicFile& file) {
  write_model(model, run, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace schuss
