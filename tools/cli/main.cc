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
  app.require_subcommand(1);
  app.add_subcommand("devices", "List the devices, and say why a driver has none");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return sw::cli::ListDevices(std::cout) ? 0 : kFailure;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "stridewise: " << error.what() << '\n';
    return kFailure;
  }
}
