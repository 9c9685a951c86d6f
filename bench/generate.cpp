#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <exception>
#include <iostream>
#include <limits>
#include <map>
#include <string>

#include "generator/corners.h"
#include "generator/random.h"
#include "generator/row_writer.h"
#include "generator/workloads.h"

namespace schuss::bench {
namespace {

constexpr int kWrongCall = 2;

struct Workload {
  Format native_format;
  void (*write)(uint64_t rows, Random& random, RowWriter& out);
};

int run(int argc, char** argv) {
  const std::map<std::string, Workload> workloads = {
      {"clicks", {Format::kCsv, write_clicks}},      {"ads", {Format::kCsv, write_ads}},
      {"sparse", {Format::kLibsvm, write_sparse}},   {"dense", {Format::kCsv, write_dense}},
      {"tall", {Format::kCsv, write_tall}},          {"wide", {Format::kCsv, write_wide}},
      {"classes", {Format::kCsv, write_classes}},    {"prose", {Format::kCsv, write_prose}},
      {"digits", {Format::kCsv, write_digits}},      {"savetxt", {Format::kCsv, write_savetxt}},
      {"exponents", {Format::kCsv, write_exponents}}};
  std::string name;
  int64_t rows = 1000;
  uint64_t seed = 1;
  std::string format = "native";
  bool truth = false;

  CLI::App app("Writes the rows of a benchmark workload to standard output.", "schuss-generate");
  app.option_defaults()->always_capture_default();
  app.add_option("workload", name, "Which rows to write")->required()->check(CLI::IsMember(workloads));
  app.add_option("--rows", rows, "How many")->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max()));
  app.add_option("--seed", seed, "Another seed gives other rows from the same model");
  app.add_option("--format", format, "native is LIBSVM for sparse and CSV for the others")
      ->check(CLI::IsMember({"native", "vw"}));
  app.add_flag("--truth", truth, "Print the coefficients behind tall as JSON instead of rows");
  try {
    app.parse(argc, argv);
    if (truth && name != "tall") throw CLI::ValidationError("--truth", "only tall has coefficients to recover");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }

  if (truth) {
    fmt::print("{}\n", tall_truth_json());
    return 0;
  }
  const Workload& workload = workloads.at(name);
  Random random(seed);
  RowWriter out(format == "vw" ? Format::kVw : workload.native_format);
  workload.write(static_cast<uint64_t>(rows), random, out);
  out.flush();
  return 0;
}

}  // namespace
}  // namespace schuss::bench

int main(int argc, char** argv) {
  try {
    return schuss::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "schuss-generate: " << error.what() << '\n';
    return 1;
  }
}
