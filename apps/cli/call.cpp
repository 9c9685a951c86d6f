#include "cli/call.h"

#include <CLI/CLI.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "schuss/schuss.h"

namespace schuss::cli {
namespace {

void add_options(Command command, CLI::App& app, Options& options) {
  for (const OptionSpec& spec : option_table()) {
    if (!spec.applies_to(command)) continue;
    const std::string flag = fmt::format("{}--{}", spec.name == "output" ? "-o," : "", spec.name);
    const auto set = [&options, &spec](const CLI::results_t& values) {
      for (const std::string& value : values) set_option(options, spec.name, value);
      return true;
    };
    CLI::Option* option =
        spec.value_name.empty()
            ? app.add_flag_callback(
                     flag, [set] { set({""}); }, std::string(spec.help))
                  ->disable_flag_override()
            : app.add_option(flag, set, std::string(spec.help))->type_name(std::string(spec.value_name));
    option->group(std::string(spec.group));
    if (spec.is_list()) option->take_all();
  }
}

}  // namespace

std::optional<Call> parse_call(int argc, const char* const* argv) {
  Call call;
  CLI::App app("Learns linear models from data of any size, at the speed of reading it.", "schuss");
  app.set_version_flag("--version", fmt::format("schuss {}", version()));
  app.footer("Start with: schuss train sales.csv --label price -o sales.schuss");
  app.require_subcommand(0, 1);
  const auto add_command = [&](const std::string& name, const std::string& help, bool takes_model,
                               std::optional<Command> command) {
    CLI::App* sub = app.add_subcommand(name, help);
    sub->footer("");
    if (takes_model) sub->add_option("MODEL", call.model, "A model file.")->required();
    if (command) sub->add_option("DATA", call.data, "Files, folders, or - for standard input.")->required();
    if (command != Command::kPredict) sub->add_flag("--json", call.json, "Print the result as one JSON object.");
    if (command) add_options(*command, *sub, call.options);
    return sub;
  };
  add_command("train", "Learn a model.", false, Command::kTrain);
  add_command("predict", "Write a line of CSV for each row.", true, Command::kPredict);
  add_command("eval", "Measure a model beside the constant baseline.", true, Command::kEval);
  add_command("inspect", "Show a model's settings, columns and weights.", true, std::nullopt)
      ->add_option("--top", call.top, "How many weights to list. Default 40; --json lists all.")
      ->check(CLI::NonNegativeNumber.description(""))
      ->excludes("--json");
  add_command("curve", "Learn from samples of growing size: would more rows help?", false, Command::kCurve);
  add_command("compare", "Race stochastic, mini-batch and batch descent.", false, Command::kCompare);
  add_command("tune", "Search settings and models, and keep the best.", false, Command::kTune);
  add_command("pack", "Parse data once into a binary file that every command reads.", false, Command::kPack);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    fail<UsageError>("{}. See schuss {}--help", printable(error.what()), command);
  }
  if (app.get_subcommands().empty()) fail<UsageError>("name a command\n\n{}", app.help());
  call.command = app.get_subcommands().front()->get_name();
  return call;
}

}  // namespace schuss::cli
