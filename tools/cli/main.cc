// The `stridewise` command.

#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.h"
#include "saved_program.h"
#include "stridewise/stridewise.h"

namespace sw::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

constexpr const char* kDeviceHelp = "DRIVER or DRIVER:INDEX; otherwise the default device";

CLI::App* AddCommand(CLI::App& app, const char* name, const char* summary, Style& style) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->set_version_flag("--version", sw_version());
  command->add_flag("--json", style.json, "Print one JSON object");
  return command;
}

void AddProgress(CLI::App* command, Style& style) {
  command->add_flag("--progress", style.progress, "Report each step on stderr, terminal or not");
}

template <typename T>
CLI::Option* AddList(CLI::App* command, const char* name, std::vector<T>& items, const char* help) {
  return command->add_option(name, items, help)->delimiter(',')->allow_extra_args(false);
}

template <typename Size>
CLI::Option* AddSize(CLI::App* command, const char* name, Size& bytes, const char* help) {
  return command->add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
}

void AddCheckOptions(CLI::App* check, CheckOptions& options, int& timeout) {
  check->add_option("DRIVER", options.driver, "A driver, for all its devices, or DRIVER:INDEX")
      ->required();
  AddList(check, "--only", options.only, "Run only the checks whose names start like this")
      ->type_name("PREFIX,...");
  check->add_option("--timeout", timeout, "The seconds after which a check counts as hung")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  check->add_option("--ops-cache", options.ops_cache, "Keep the ops' kernels there for later runs")
      ->type_name("FOLDER");
}

void AddRunOptions(CLI::App* run, RunOptions& options, bool& list) {
  run->usage("stridewise run [OPTIONS] PROGRAM [ARGUMENT...]");
  run->add_option("PROGRAM", options.program,
                  "An op's name, a saved program as FILE.stridewise[:NAME], or a kernel's file");
  run->allow_extras();  // As positionals, CLI11 would split "[1,2]" and refuse "-inf".
  run->add_flag("--list", list,
                "Show the parameters of that op, of a file's programs, or of all ops");
  run->add_option("-d,--device", options.device, kDeviceHelp)->type_name("DEVICE");
  run->add_option("-o,--output", options.output, "Save the results as .npy, .npz or .safetensors")
      ->type_name("FILE");
  AddSize(run, "--max-expanded-bytes", options.max_expanded_bytes,
          "How far a .npz may expand; 1,032 times its size by default");
  AddList(run, "--grid", options.grid, "A kernel's work-items")->type_name("X[,Y[,Z]]");
  AddList(run, "--workgroup", options.workgroup, "Its workgroup")->type_name("X[,Y[,Z]]");
  run->add_option("--entry", options.entry, "Its function; otherwise the file's last")
      ->type_name("NAME");
  AddList(run, "--results", options.results,
          "Which of its arguments are results, from 0; otherwise the new arrays")
      ->type_name("INDEX,...");
  run->footer(R"(An ARGUMENT is VALUE or, but for a kernel, NAME=VALUE. A VALUE is one of:
  x.npy  w.npz:name  w.safetensors:name   an array in a file
  float32[2,3]                            a new array of zeros
  3  -0.5  1+2j  true  none  int8  left   a number, bool, none, dtype or word
  0,1  [a.npy,b.npy]  [[1,2],[0,0]]       a list

Examples:
  stridewise run sum x.npy axis=0
  stridewise run matmul a.npy b.npy -d vulkan -o c.npy
  stridewise run model.stridewise x.npy
  stridewise run rows.py table.npy 'float32[3]' --grid 3)");
}

void AddBenchOptions(CLI::App* bench, BenchOptions& options) {
  bench->usage("stridewise bench [OPTIONS] [DEVICE | PROGRAM [ARGUMENT...]]");
  bench->add_option("PROGRAM", options.program, "A saved program to time, as for run; or a device");
  bench->allow_extras();
  bench->add_option("-d,--device", options.device, kDeviceHelp)->type_name("DEVICE");
  AddSize(bench, "--size", options.bytes, "The size of each array; 256MiB if the device has room")
      ->check(CLI::Range(uint64_t{4}, uint64_t{1} << 60).description(""));
  bench->add_option("--seconds", options.seconds, "How long to repeat each measurement")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
}

void Bench(BenchOptions options, const Style& style) {
  if (NamesSavedProgram(options.program)) {
    if (options.bytes != 0) throw UsageError("--size is not for a program");
    return BenchProgram(std::cout, options, style);
  }
  if (!options.arguments.empty()) throw UsageError("did not expect " + Join(options.arguments));
  if (!options.program.empty() && !options.device.empty()) throw UsageError("name one device");
  if (options.device.empty()) options.device = options.program;
  BenchDevice(std::cout, options, style);
}

int Main(int argc, char** argv) {
  CLI::App app("Stridewise: array computations on any CPU or GPU.", "stridewise");
  app.set_version_flag("--version", sw_version());
  app.require_subcommand(0, 1);  // Requiring one here would hide the name of a misspelt one.
  app.footer("Exits with 0 on success, 1 on a failure and 2 on bad usage.");
  app.get_formatter()->enable_footer_formatting(false);

  Style style;
  RunOptions run_options;
  CheckOptions check_options{};
  BenchOptions bench_options;
  bool list = false;
  int timeout = 60;
  AddCommand(app, "devices", "List the devices, and say why a driver has none", style);
  CLI::App* run =
      AddCommand(app, "run", "Apply an op, a saved program or a kernel to array files", style);
  CLI::App* check = AddCommand(app, "check", "Run the conformance suite on a driver", style);
  CLI::App* bench = AddCommand(
      app, "bench", "Measure bandwidth, transfers and latency, or a saved program", style);
  for (CLI::App* command : {run, check, bench}) AddProgress(command, style);
  AddRunOptions(run, run_options, list);
  AddCheckOptions(check, check_options, timeout);
  AddBenchOptions(bench, bench_options);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
    if (run->parsed() && !list && run_options.program.empty()) throw CLI::RequiredError("PROGRAM");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  run_options.arguments = run->remaining();
  bench_options.arguments = bench->remaining();
  check_options.timeout = std::chrono::seconds(timeout);

  bool succeeded = true;
  if (list) {
    if (!run_options.arguments.empty()) throw UsageError("--list takes at most one op or file");
    const auto show = NamesSavedProgram(run_options.program) ? ListSavedPrograms : ListOps;
    show(std::cout, run_options.program, style);
  } else if (run->parsed()) {
    RunProgram(std::cout, run_options, style);
  } else if (check->parsed()) {
    succeeded = CheckDriver(std::cout, check_options, style);
  } else if (bench->parsed()) {
    Bench(bench_options, style);
  } else {
    succeeded = ListDevices(std::cout, style);
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to the standard output");
  return succeeded ? 0 : kFailure;
}

}  // namespace
}  // namespace sw::cli

int main(int argc, char** argv) {
  try {
    return sw::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "stridewise: " << error.what() << '\n';
    const bool is_usage = dynamic_cast<const sw::cli::UsageError*>(&error) != nullptr;
    return is_usage ? sw::cli::kBadUsage : sw::cli::kFailure;
  }
}
