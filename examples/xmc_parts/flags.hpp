#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/nn/metrics.hpp>
#include <memwall/nn/training.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace xmc_parts {

struct flags {
  std::set<std::string> named;  ///< The flags that the command line has.
  std::string file;
  std::string test_file;
  std::string model_file;
  std::string save_file;
  std::string weights_file;
  std::size_t threads = 1;

  std::size_t top = 5;
  double threshold = 0;
  std::size_t probes = 0;
  memwall::nn::propensity_model propensity;

  std::vector<std::size_t> hidden{128};
  std::string hasher = "learned";
  std::uint64_t seed = 0;

  memwall::nn::train_options training;
  double seconds = 0;
  std::string optimiser = "auto";
  std::string loss = "softmax";
  std::string mined_by = "auto";
  std::optional<double> rate;

  std::size_t frequent = 128;
  std::size_t uniform = 0;
  std::size_t own_uniform = 0;
  std::size_t retrieved = 0;
  std::string retrieved_for = "sample";
  std::size_t retrieval_probes = 4;
  std::size_t candidates = 0;

  bool json = false;
  bool progress = false;
  bool by_tables = false;
  bool exact = false;
  bool scores = false;
  bool no_rerank = false;
  bool relu = false;
  bool lsh = false;
  bool bfloat16 = false;
  bool raw_rows = false;
  bool no_batch_labels = false;
};

}  // namespace xmc_parts
