#include "command_line.hpp"

#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "console.hpp"
#include "text.hpp"

namespace weft::tool {
namespace {

constexpr std::size_t longest_secret = 4096;
constexpr double a_year_in_seconds = 365.0 * 24 * 3600;

// White space around it, a byte order mark, and so the editor that saved it, make no difference.
std::string read_secret(const std::string& path) {
  const auto unusable = [&](std::string_view why) {
    return CLI::ValidationError{"--secret-file", fmt::format("{:?} {}", path, why)};
  };
  std::ifstream file{path, std::ios::binary};
  std::string text(longest_secret + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file && !file.eof()) throw unusable("cannot be read");
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > longest_secret) throw unusable("is longer than 4096 bytes");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  text = trimmed(text);
  if (text.empty()) throw unusable("is empty");
  return text;
}

CLI::Validator number_from(double least, double most) {
  return {[=](std::string& text) -> std::string {
            const auto number = parse_number(text);
            if (!number || *number < least || *number > most) {
              return fmt::format("{:?} is not a number from {} to {}", text, least, most);
            }
            text = fmt::to_string(*number);
            return {};
          },
          ""};
}

CLI::Validator byte_count() {
  return {[](std::string& text) -> std::string {
            const auto size = parse_size(text);
            if (!size || *size > largest_message_bytes) {
              return fmt::format("{:?} is not a size from 0 to 8GiB, such as 100, 4K or 1MiB",
                                 text);
            }
            text = fmt::to_string(*size);
            return {};
          },
          ""};
}

void add_engine_options(CLI::App& app, settings& chosen) {
  options& engine = chosen.engine;
  const auto choose_wait = [&engine](const std::string& text) {
    const std::map<std::string, wait_mode> modes{
        {"adaptive", wait_mode::adaptive}, {"spin", wait_mode::spin}, {"sleep", wait_mode::sleep}};
    const auto found = modes.find(lower_case(trimmed(text)));
    if (found == modes.end()) {
      throw CLI::ValidationError{"--wait",
                                 fmt::format("{:?} is not adaptive, spin or sleep", text)};
    }
    engine.wait = found->second;
  };
  const auto choose_timeout = [&engine](double seconds) {
    engine.peer_timeout =
        std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>{seconds});
  };
  const auto choose_secret = [&engine](const std::string& path) {
    engine.secret = read_secret(path);
  };

  app.add_option_function<std::string>("--wait", choose_wait, "How to wait when idle")
      ->option_text("adaptive|spin|sleep");
  app.add_option("--pin", chosen.cores, "Cores for this process and the second")
      ->option_text("0,1")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(number_from(0, CPU_SETSIZE - 1));
  app.add_option_function<double>("--peer-timeout", choose_timeout,
                                  "Give up on a peer that is silent for this long (30)")
      ->option_text("SECONDS")
      ->transform(number_from(0.01, a_year_in_seconds));
  app.add_option_function<std::string>("--secret-file", choose_secret,
                                       "A secret that both sides must hold")
      ->option_text("PATH");
  app.add_option_function<double>(
         "--loss", [&engine](double percent) { engine.faults.loss = percent / 100; },
         "Drop this share of the packets sent")
      ->option_text("PERCENT")
      ->transform(number_from(0, 100))
      ->transform([](const std::string& text) {
        const std::string_view bare = trimmed(text);
        return std::string{bare.substr(0, bare.size() - (bare.ends_with('%') ? 1 : 0))};
      });
  app.add_flag("--allow-unauthenticated", engine.allow_unauthenticated,
               "Listen beyond loopback with no secret");
  app.add_flag("--stats", chosen.stats, "Print the counters at the end");
  app.add_flag_callback(
      "--log", [&engine] { engine.log = complain; },
      "Print connects, resumes, losses and refusals on standard error");
}

CLI::Option* add_json_flag(CLI::App& app, settings& chosen, const char* summary) {
  return app.add_flag_callback("--json", [&chosen] { chosen.format = output::json; }, summary);
}

// Unasked, it is drawn only where it breaks up no table and reaches no script.
void add_histogram_flag(CLI::App& app, settings& chosen) {
  CLI::Option* asked = app.add_flag("--histogram", chosen.draws_histogram,
                                    "Draw the latencies (for one size on a terminal)");
  const CLI::Option* declined =
      app.add_flag("--no-histogram")->description("Never draw them")->excludes(asked);
  asked->excludes("--json", "--csv");
  app.callback([&chosen, declined] {
    const bool fits = chosen.sizes.size() == 1 && isatty(STDOUT_FILENO) != 0;
    if (fits && declined->empty()) chosen.draws_histogram = true;
  });
}

CLI::App& add_measurement(CLI::App& app, settings& chosen, workload kind, const char* summary) {
  CLI::App& sub = *app.add_subcommand(std::string{name_of(kind)}, summary);
  sub.preparse_callback([&chosen, kind](std::size_t /*arguments*/) {
    chosen.action = command::measure;
    chosen.kind = kind;
  });
  sub.add_option("--connect", chosen.address, "Use this server, and start no second process")
      ->option_text("ADDRESS");
  sub.add_option("--transport", chosen.transport, "Between the two processes (tcp)")
      ->option_text("tcp|udp|shm|ofi+NAME")
      ->transform([](const std::string& text) { return lower_case(trimmed(text)); });
  sub.add_option("--size", chosen.sizes, "Message sizes, such as 8,4K,1MiB (a sweep)")
      ->option_text("N")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(byte_count());
  sub.add_option("--seconds", chosen.seconds, "Least time to measure each size for (0.3)")
      ->option_text("S")
      ->transform(number_from(0.001, a_year_in_seconds));
  CLI::Option* json = add_json_flag(sub, chosen, "One JSON object per size and line");
  sub.add_flag_callback(
         "--csv", [&chosen] { chosen.format = output::csv; }, "A heading, and a row per size")
      ->excludes(json);
  if (kind == workload::pingpong || kind == workload::call) add_histogram_flag(sub, chosen);
  add_engine_options(sub, chosen);
  return sub;
}

void add_alltoall(CLI::App& app, settings& chosen) {
  CLI::App& sub = add_measurement(app, chosen, workload::alltoall,
                                  "Time a shuffle between the ranks of mpirun or srun");
  for (const char* launchers_part : {"--connect", "--pin", "--allow-unauthenticated"}) {
    sub.remove_option(sub.get_option(launchers_part));
  }
  sub.get_option("--transport")->description("Between ranks that share no ring (tcp)");
  sub.add_option("--interface", chosen.job.interface, "For that transport (the default route's)")
      ->option_text("NAME|SUBNET");
  sub.add_flag_callback(
      "--no-ring", [&chosen] { chosen.job.use_ring = false; }, "Use it within a host too");
}

}  // namespace

std::optional<settings> parse_command_line(int argc, char** argv, exit_status& status) {
  settings chosen;
  CLI::App app{"Measures and serves weft's messaging.", "weft"};
  app.require_subcommand(0, 1)->ignore_case();
  app.set_version_flag("--version", "weft " WEFT_VERSION);

  add_measurement(app, chosen, workload::pingpong, "Time round trips");
  add_measurement(app, chosen, workload::stream, "Time a one-way stream")
      .add_flag_callback(
          "--await-each", [&chosen] { chosen.kind = workload::awaited_stream; },
          "Await every send and receive");
  add_measurement(app, chosen, workload::call, "Time calls that echo their request")
      .add_option("--in-flight", chosen.in_flight, "How many calls are pending at a time (1)")
      ->option_text("N")
      ->transform(number_from(1, 65536));

  for (const auto& [kind, summary] : {std::pair{workload::read, "Time one-sided reads"},
                                      {workload::write, "Time one-sided writes"}}) {
    add_measurement(app, chosen, kind, summary)
        .add_option("--extent", chosen.extent_bytes, "Scatter each over extents of this size")
        ->option_text("N")
        ->transform(byte_count());
  }

  add_alltoall(app, chosen);

  CLI::App& serve = *app.add_subcommand("serve", "Serve any number of those clients");
  serve.callback([&chosen] { chosen.action = command::serve; });
  serve.add_option("ADDRESS", chosen.address, "Such as tcp://127.0.0.1:7000")->required();
  add_engine_options(serve, chosen);
  add_json_flag(serve, chosen, "The counters as JSON objects")->needs("--stats");

  CLI::App& dump = *app.add_subcommand("dump", "Print a described pack buffer");
  dump.callback([&chosen] { chosen.action = command::dump; });
  dump.add_option("FILE", chosen.file, "Holds the bytes of one buffer")->required();

  app.add_subcommand("info", "Show versions and usable transports");

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError{"A command"};
    if (chosen.cores.size() > 2) throw CLI::ValidationError{"--pin", "takes at most two cores"};
    if (chosen.engine.faults.loss > 0 &&
        lower_case(trimmed(chosen.address.value_or(chosen.transport))).starts_with("shm")) {
      throw CLI::ValidationError{"--loss", "does not apply to shm, which has no packets to lose"};
    }
    return chosen;
  } catch (const CLI::Success& request) {
    app.exit(request);
    status = done;
  } catch (const CLI::ParseError& mistake) {
    complain(fmt::format("{}; see weft --help", mistake.what()));
    status = bad_usage;
  }
  return std::nullopt;
}

}  // namespace weft::tool
