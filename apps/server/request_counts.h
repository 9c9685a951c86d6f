#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace schuss::server {

/// Requests by path and status, and how long they took.
class RequestCounts {
 public:
  /// The path must be a constant of the program, so that no client can add a series.
  void add(std::string_view path, int status, double seconds);
  /// In Prometheus's text format.
  std::string text() const;

 private:
  static constexpr std::array<double, 12> kBounds = {25e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4,
                                                     5e-3,  0.01, 0.05,  0.25, 1,    5};

  struct OfPath {
    std::map<int, uint64_t> by_status;
    std::array<uint64_t, kBounds.size() + 1> by_time{};
    double seconds = 0;
  };

  std::map<std::string_view, OfPath> paths_;
};

/// One number in Prometheus's text format. A name that ends in _total is a counter's.
std::string metric_text(std::string_view name, std::string_view help, double value);

}  // namespace schuss::server
