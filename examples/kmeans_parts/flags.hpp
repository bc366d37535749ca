#pragma once

#include <cstddef>
#include <memwall/io/table_options.hpp>
#include <memwall/kmeans/options.hpp>
#include <string>

namespace kmeans_parts {

/// A path that was not given is empty.
struct flags {
  std::string file;
  memwall::io::table_options reading;

  memwall::kmeans::options fitting;  ///< Less the weights and the memory budget.
  bool has_clusters = false;         ///< Whether `--clusters` was given.
  std::size_t memory_megabytes = 0;
  std::string init = "plus-plus";
  std::string init_file;
  std::string assigner = "automatic";
  std::string empty = "refill";
  std::string weights_file;
  std::string weights_column;
  std::string model_file;
  bool by_place = false;
  std::size_t threads = 0;

  std::string labels_file;
  std::string centroids_file;
  std::string save_file;
  bool progress = false;
  bool json = false;
};

}  // namespace kmeans_parts
