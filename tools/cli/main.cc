// The `stridewise` command.

#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.h"
#include "stridewise/stridewise.h"

namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int Run(int argc, char** argv) {
  CLI::App app("Stridewise: array computations on any CPU or GPU.", "stridewise");
  app.set_version_flag("--version", sw_version());
  app.require_subcommand(0, 1);  // Requiring one here would hide the name of a misspelt one.
  app.add_subcommand("devices", "List the devices, and say why a driver has none");

  sw::cli::CheckOptions options{};
  int timeout = 60;
  CLI::App* check = app.add_subcommand("check", "Run the conformance suite on a driver");
  check->add_option("DRIVER", options.driver, "A driver, for all its devices, or DRIVER:INDEX")
      ->required();
  check->add_option("--only", options.only, "Run only the checks whose names start like this")
      ->type_name("PREFIX,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  check->add_option("--timeout", timeout, "The seconds after which a check counts as hung")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  check->footer(
      "Exits with 0 if no check failed, 1 if one did or there is no such device, and 2 on bad "
      "usage.");

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  options.timeout = std::chrono::seconds(timeout);
  const bool succeeded =
      check->parsed() ? sw::cli::CheckDriver(std::cout, options) : sw::cli::ListDevices(std::cout);
  return succeeded ? 0 : kFailure;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "stridewise: " << error.what() << '\n';
    return dynamic_cast<const sw::cli::UsageError*>(&error) != nullptr ? kBadUsage : kFailure;
  }
}
