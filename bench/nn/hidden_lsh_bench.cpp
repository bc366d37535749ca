// Hidden LSH layers on Fashion-MNIST, with the default options, on one thread.
// Usage: hidden_lsh_bench second|first|accuracy [SEED...]

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <exception>
#include <filesystem>
#include <memwall/nn.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/image_classes.hpp"
#include "datasets/images.hpp"

namespace {

namespace nn = memwall::nn;
using layer_list = std::vector<nn::any_layer>;

struct labelled_images {
  labelled_images(const std::filesystem::path& file, const std::vector<std::uint8_t>& classes) {
    using bytes = Eigen::Matrix<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const datasets::images read = datasets::read_images(file);
    pixels =
        bytes::Map(read.pixels.data(), std::ssize(classes), datasets::images::area).cast<float>();
    for (const std::uint8_t each : classes) {
      labels.push_back({each});
    }
  }

  Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> pixels;
  std::vector<std::vector<std::uint32_t>> labels;
};

struct image_sets {
  labelled_images train;
  labelled_images test;
};

struct checkpoint {
  double seconds;  ///< Of the processor, since the network began to be made, less those of testing.
  double percent;
};

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// The test accuracy `checks` times in each epoch, and at the end. It stops once it has `enough`.
std::vector<checkpoint> train(const image_sets& sets, layer_list layers, std::uint64_t seed,
                              std::size_t epochs, std::size_t checks, double enough = 100) {
  double start = processor_seconds();
  layers.emplace_back(nn::dense{});
  nn::network net{{.features = datasets::images::area,
                   .labels = datasets::classed_images::classes,
                   .layers = layers,
                   .seed = seed}};
  std::vector<checkpoint> curve;
  const auto test = [&] {
    const double paused = processor_seconds();
    const double share = precision_at(1, net.predict(sets.test.pixels), sets.test.labels);
    curve.push_back({paused - start, 100 * share});
    start += processor_seconds() - paused;
  };
  net.train(sets.train.pixels, sets.train.labels, {.epochs = epochs},
            [&](const memwall::progress& now) {
              if (now.unit == std::string_view{"samples"} &&
                  now.done * epochs * checks >= (curve.size() + 1) * now.total) {
                test();
              }
              return curve.empty() || curve.back().percent < enough;
            });
  test();
  return curve;
}

/// Each network is timed to its first checkpoint within half a point of where the dense one ends.
/// The LSH one may take three times the epochs.
void race(const image_sets& sets, const layer_list& before, std::uint64_t seed) {
  const auto ending_in = [&](const nn::any_layer& wide) {
    layer_list layers = before;
    layers.push_back(wide);
    return layers;
  };
  const std::size_t epochs = nn::train_options{}.epochs;
  const auto dense = train(sets, ending_in(nn::dense{8192}), seed, epochs, 3);
  const double goal = dense.back().percent - 0.5;
  const auto hashed = train(sets, ending_in(nn::lsh{8192}), seed, 3 * epochs, 3, goal);
  const auto has_arrived = [goal](checkpoint each) { return each.percent >= goal; };
  const checkpoint slow = *std::ranges::find_if(dense, has_arrived);
  fmt::print("seed {}: dense ends at {:.2f}% in {:.1f} s, and has {:.2f}% at {:.1f} s; ", seed,
             dense.back().percent, dense.back().seconds, goal, slow.seconds);
  if (const auto fast = std::ranges::find_if(hashed, has_arrived); fast != hashed.end()) {
    fmt::print("LSH has it at {:.1f} s, in epoch {}: {:.1f}x sooner\n", fast->seconds,
               1 + ((fast - hashed.begin()) / 3), slow.seconds / fast->seconds);
  } else {
    fmt::print("LSH has at most {:.2f}% in {:.1f} s\n",
               std::ranges::max(hashed, {}, &checkpoint::percent).percent, hashed.back().seconds);
  }
}

void accuracies(const image_sets& sets, std::uint64_t seed) {
  const auto show = [&](std::string_view name, const layer_list& layers) {
    const checkpoint end = train(sets, layers, seed, nn::train_options{}.epochs, 0).back();
    fmt::print("seed {}: {}: {:.2f}% in {:.1f} s\n", seed, name, end.percent, end.seconds);
  };
  show("lsh{1024}", {nn::lsh{1024}});
  show("lsh{8192}", {nn::lsh{8192}});
  show("sparse_input{128}, lsh{8192}, sparse_input{128}",
       {nn::sparse_input{128}, nn::lsh{8192}, nn::sparse_input{128}});
  show("lsh{256}, lsh{256}, lsh{256}", layer_list(3, nn::lsh{256}));
}

}  // namespace

int main(int count, char** words) try {
  const std::string_view part = count > 1 ? words[1] : "";
  if (part != "second" && part != "first" && part != "accuracy") {
    fmt::print(stderr, "Usage: hidden_lsh_bench second|first|accuracy [SEED...]\n");
    return 2;
  }
  const std::filesystem::path folder = "/usr/share/datasets/fashion-mnist";
  const datasets::image_classes classes = datasets::read_fashion_mnist(folder);
  const image_sets sets{{folder / "train-images-idx3-ubyte.gz", classes.train.labels},
                        {folder / "t10k-images-idx3-ubyte.gz", classes.test.labels}};
  for (int at = 2; at < std::max(count, 3); ++at) {
    const std::uint64_t seed = at < count ? std::stoull(words[at]) : 0;
    if (part == "accuracy") {
      accuracies(sets, seed);
    } else {
      race(sets, part == "first" ? layer_list{} : layer_list{nn::sparse_input{128}}, seed);
    }
  }
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "hidden_lsh_bench: %s\n", error.what()));
  return 1;
}
