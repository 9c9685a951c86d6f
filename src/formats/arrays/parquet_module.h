#pragma once

// What libschuss_parquet.so offers. It is built with the library, by the same compiler.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

struct ArrowArrayStream;

namespace schuss {

struct ParquetRequest {
  std::string path;
  bool uses_threads = false;
  /// Gets the names of the file's columns, and says which of them to read.
  std::function<std::vector<bool>(const std::vector<std::string>&)> choose;
};

}  // namespace schuss

/// Opens a stream of the chosen columns and counts its rows. Returns false, with the reason in `error`, if it cannot.
extern "C" bool schuss_parquet_open(const schuss::ParquetRequest& request, ArrowArrayStream& stream, uint64_t& rows,
                                    std::string& error);
