// Runs each of the five families, and a search, on real data, and prices what it moved on one
// machine.

#include <fmt/core.h>

#include <cstddef>
#include <filesystem>
#include <memwall/hardware/machine.hpp>
#include <memwall/hardware/presets.hpp>
#include <string>

#include "common/machine_flag.hpp"
#include "common/program.hpp"
#include "datasets/generated.hpp"
#include "datasets/images.hpp"
#include "datasets/wordnet_sets.hpp"
#include "tour_stops/report.hpp"
#include "tour_stops/stops.hpp"

namespace {

namespace presets = memwall::presets;
using namespace memwall::literals;

constexpr memwall::level named(const char* name, memwall::level cache) {
  cache.name = name;
  return cache;
}

constexpr auto chip = memwall::make_machine(
    named("L1", presets::sram(32_KiB)).with(presets::fp32_7nm(1000_Gop_per_s)),
    named("L2", presets::sram(1_MiB)), presets::hbm2e);

struct flags {
  std::string data = "/usr/share";
  std::size_t threads = 1;
  examples::machine_flag machine;
  std::string svg;
  bool json = false;
};

template <class Set>
struct source {
  Set set;
  std::string description;
  bool is_generated = false;

  [[nodiscard]] tour::heading heading(const char* key, const char* title) const {
    return {.key = key, .title = title, .data = description, .is_generated = is_generated};
  }
};

std::string absence(const char* package, const std::filesystem::path& path) {
  return fmt::format("GENERATED, because {} is absent (Debian's {})", path.string(), package);
}

source<datasets::images> load_images(const std::filesystem::path& data, const std::string& part,
                                     std::size_t usual_count) {
  const auto file = data / "datasets/fashion-mnist" / (part + "-images-idx3-ubyte.gz");
  if (!exists(file)) {
    return {datasets::generate_images(usual_count, usual_count),
            absence("dataset-fashion-mnist", file), true};
  }
  source<datasets::images> read{datasets::read_images(file), {}};
  read.description = fmt::format("Fashion-MNIST, {} images", read.set.size());
  return read;
}

source<datasets::labelled_set> load_wordnet(const std::filesystem::path& data) {
  const auto file = data / "wordnet/data.noun";
  if (!exists(file)) {
    return {datasets::generate_labelled_set(5000, 30'000, 1), absence("wordnet-base", file), true};
  }
  source<datasets::labelled_set> read{
      datasets::make_wordnet_set(datasets::read_wordnet(file.parent_path()),
                                 datasets::wordnet_labels::up),
      {}};
  read.description = fmt::format("WordNet's wn_up, {} training points, {} features",
                                 read.set.train.labels.size(), read.set.features);
  return read;
}

void run_tour(const flags& given) {
  examples::guard_outputs({{"--machine", given.machine.path}}, {{"--svg", given.svg}});
  const memwall::machine modelled = given.machine.value_or(chip);
  const memwall::threads execution{given.threads};
  const std::size_t threads = execution.concurrency();
  if (!std::filesystem::is_directory(given.data)) {
    throw memwall::file_error{fmt::format("--data is {}, which is not a folder", given.data)};
  }
  const auto few = load_images(given.data, "t10k", 10'000);
  const auto many = load_images(given.data, "train", 60'000);
  const auto words = load_wordnet(given.data);

  tour::report report{modelled, given.json, threads};
  report.add(few.heading("wht", "Walsh-Hadamard transform"), tour::transform_images(few.set));
  report.add(few.heading("kmeans", "k-means"), tour::cluster_images(few.set, execution));
  report.add({.key = "pebbling",
              .title = "Pebbling a gradient",
              .data = "the challenge: 100 layers, 11 red pebbles, costs 1, 100 and 100"},
             tour::pebble_the_challenge());
  report.add(many.heading("search", "Nearest-neighbour search"),
             tour::search_images(many.set, few.set, execution));
  report.add(words.heading("nn", "A network with an LSH output layer"),
             tour::train_network(words.set, execution));
  report.add(many.heading("batching", "Entropy-sized batches"), tour::batch_images(many.set));
  report.finish();
  if (!given.svg.empty()) {
    examples::write_output({"--svg", given.svg}, report.picture());
  }
}

}  // namespace

int main(int argc, char** argv) {
  flags given;
  return examples::run_program("tour", argc, argv, [&](CLI::App& app) {
    app.description(
        "Runs each of memwall's five families and a search, and models what they moved.");
    app.add_option("--data", given.data,
                   "The folder that holds datasets/fashion-mnist and wordnet");
    app.add_option("--threads", given.threads,
                   "For k-means, search and training; 0 uses every core")
        ->transform(examples::whole_number());
    given.machine.add_to(app);
    app.add_option("--svg", given.svg, "Draw where each family's modelled time goes")
        ->check(examples::not_empty());
    app.add_flag("--json", given.json, "Print one JSON object");
    app.callback([&] { run_tour(given); });
  });
}
