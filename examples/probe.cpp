// Measures this machine, and writes it down as a `constexpr machine`.

#include <fmt/core.h>

#include <string>

#include "common/output_guard.hpp"
#include "common/program.hpp"
#include "probe_parts/measure.hpp"
#include "probe_parts/outputs.hpp"

namespace {

struct flags {
  std::string folder = ".";
  std::string header;
  std::string svg;
  bool quick = false;
  bool json = false;
};

void probe(const flags& given) {
  using namespace memwall::literals;
  examples::guard_outputs({}, {{"--header", given.header}, {"--svg", given.svg}});
  const auto allowed = given.quick ? probe_parts::limits{10_ms, 64_MiB} : probe_parts::limits{};
  auto levels = probe_parts::measure_memory(allowed);
  levels.push_back(probe_parts::measure_disk(given.folder, levels.back(), allowed));
  const memwall::machine probed = memwall::make_machine(levels);
  fmt::print("{}", given.json ? probe_parts::as_json(probed).dump() + "\n"
                              : probe_parts::as_table(probed));
  if (!given.header.empty()) {
    examples::write_output({"--header", given.header}, probe_parts::as_header(probed));
  }
  if (!given.svg.empty()) {
    examples::write_output({"--svg", given.svg}, probe_parts::as_roofline_svg(probed));
  }
}

}  // namespace

int main(int argc, char** argv) {
  flags given;
  return examples::run_program("probe", argc, argv, [&](CLI::App& app) {
    app.description("Measures this machine's caches, DRAM, disk and arithmetic, on one thread.");
    app.add_option("--folder", given.folder,
                   "On the disk to measure; it takes up to 256 MiB meanwhile")
        ->check(CLI::ExistingDirectory);
    app.add_option("--header", given.header, "Write a C++ header that declares probed_machine")
        ->check(examples::not_empty());
    app.add_option("--svg", given.svg, "Draw the roofline")->check(examples::not_empty());
    app.add_flag("--quick", given.quick, "A rough look, in which a large cache may pass for DRAM");
    app.add_flag("--json", given.json, "Print one JSON object");
    app.callback([&] { probe(given); });
  });
}
