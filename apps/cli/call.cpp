#include "cli/call.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>
#include <sstream>

#include "base/fail.h"
#include "base/file.h"
#include "base/quantities.h"
#include "base/text.h"
#include "online/stream_setup.h"
#include "schuss/schuss.h"

namespace schuss::cli {
namespace {

void add_options(const std::function<bool(const OptionSpec&)>& applies, CLI::App& app, Options& options) {
  for (const OptionSpec& spec : option_table()) {
    if (!applies(spec)) continue;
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

uint64_t parse_count(std::string_view text, uint64_t most) {
  const std::optional<uint64_t> count = to_whole_number(text);
  if (!count || *count > most) fail<UsageError>("takes a whole number up to {}, not {}", most, in_quotes(text));
  return *count;
}

/// CLI11 takes the next word for a value that is left out, as by an empty shell variable. That may be a file of data.
void check_values_are_given(std::span<const char* const> words) {
  const auto takes_value = [](std::string_view word) {
    return word == "-o" || std::ranges::any_of(option_table(), [&](const OptionSpec& spec) {
             return !spec.value_name.empty() && word.starts_with("--") && word.substr(2) == spec.name;
           });
  };
  std::string_view previous;
  for (const std::string_view word : words) {
    if (takes_value(previous) && word.starts_with("--"))
      fail<UsageError>("{0} lacks its value. If that starts with --, join the two with =", previous);
    if (word == "--") return;
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      fail<UsageError>("{} lacks its value", printable(word));
    previous = word;
  }
}

void add_serve_options(CLI::App& app, Call& call) {
  constexpr const char* kGroup = "Serving";
  server::ServeOptions& serving = call.serving;
  const auto add = [&](const std::string& flag, const char* type, const char* help,
                       const std::function<void(const std::string&)>& set) {
    const auto take = [flag, set](const CLI::results_t& values) {
      try {
        set(values.back());
      } catch (const UsageError& error) {
        fail<UsageError>("{} {}", flag, error.what());
      }
      return true;
    };
    app.add_option(flag, take, help)->type_name(type)->group(kGroup);
  };
  using Text = const std::string&;
  add("--port", "N", "Default 8080. With 0 the system chooses.",
      [&](Text text) { serving.port = static_cast<uint16_t>(parse_count(text, UINT16_MAX)); });
  add("--host", "ADDRESS", "Default 127.0.0.1. Any but a loopback address needs a token.",
      [&](Text text) { serving.host = text; });
  add("--token-file", "FILE", "Holds the token that requests must bear. Default: SCHUSS_TOKEN, if that is set.",
      [&](Text text) { call.token_file = text; });
  app.add_flag_callback(
         "--read-only", [&] { serving.is_read_only = true; }, "Only predict, and write no file.")
      ->disable_flag_override()
      ->group(kGroup);
  add("--checkpoint-every", "TIME", "Save MODEL and shorten its log this often. Default 60s.",
      [&](Text text) { call.options.checkpoint_every = parse_seconds(text); });
  add("--feedback-window", "TIME", "How long a prediction waits for its label. Default 1h.",
      [&](Text text) { serving.feedback_window = parse_seconds(text); });
  add("--feedback-memory", "SIZE", "The memory for waiting predictions. Default 64M; 0 keeps none.",
      [&](Text text) { serving.feedback_memory = parse_bytes(text); });
  add("--max-body", "SIZE", "The largest request. Default 16M.",
      [&](Text text) { serving.max_body = parse_bytes(text); });
  add("--max-connections", "N", "Default 1024.",
      [&](Text text) { serving.max_connections = parse_count(text, 1'000'000); });
  add("--request-timeout", "TIME", "For sending a request, and for taking its response. Default 10s.",
      [&](Text text) { serving.request_timeout = parse_seconds(text); });

  // The content type gives the format, rows keep their order, and one bad row fails its request.
  const auto applies = [](const OptionSpec& spec) {
    return suits_lone_stream(spec) && spec.name != "format" && spec.name != "stream" && spec.name != "no-shuffle" &&
           spec.name != "skip-bad-rows";
  };
  add_options(applies, app, call.options);
}

}  // namespace

std::optional<Call> parse_call(int argc, const char* const* argv) {
  Call call;
  CLI::App app("Learns models from data of any size, at the speed of reading it.", "schuss");
  app.set_version_flag("--version", fmt::format("schuss {}", version()));
  app.footer("Start with: schuss train sales.csv --label price -o sales.schuss");
  app.require_subcommand(0, 1);
  const auto add_command = [&](const std::string& name, const std::string& help, bool takes_model,
                               std::optional<Command> command) {
    CLI::App* sub = app.add_subcommand(name, help);
    sub->footer("");
    if (takes_model) sub->add_option("MODEL", call.model, "A model file.")->required();
    if (command) sub->add_option("DATA", call.data, "Files, folders, or - for standard input.")->required();
    if (command != Command::kPredict)
      sub->add_flag("--json", call.json, "Print the result as one JSON object.")->disable_flag_override();
    if (command) add_options([&](const OptionSpec& spec) { return spec.applies_to(*command); }, *sub, call.options);
    return sub;
  };
  add_command("train", "Learn a model.", false, Command::kTrain);
  add_command("predict", "Write a line of CSV for each row.", true, Command::kPredict);
  add_command("eval", "Measure a model beside the constant baseline.", true, Command::kEval);
  add_command("inspect", "Show a model's settings, columns and weights.", true, std::nullopt)
      ->add_option_function<std::string>(
          "--top",
          [&](const std::string& text) {
            const std::optional<uint64_t> count = to_whole_number(text);
            if (!count) fail<UsageError>("--top takes a whole number, not {}", in_quotes(text));
            call.top = *count;
          },
          "How many weights to list. Default 40; --json lists all.")
      ->type_name("N")
      ->excludes("--json");
  add_command("curve", "Learn from samples of growing size: would more rows help?", false, Command::kCurve);
  add_command("compare", "Race stochastic, mini-batch and batch descent.", false, Command::kCompare);
  add_command("tune", "Search settings and models, and keep the best.", false, Command::kTune);
  add_command("pack", "Parse data once into a binary file that every command reads.", false, Command::kPack);
  CLI::App* serve = app.add_subcommand("serve", "Predict and keep learning over HTTP.")->footer("");
  serve->add_option("MODEL", call.model, "A model file, or where a new one is to be.")->required();
  add_serve_options(*serve, call);

  check_values_are_given(std::span(argv, static_cast<size_t>(argc)));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    File::standard_output().write(text.str());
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
