#pragma once

// The tour's stops. Each runs one family and says what it found, how long that took, and what
// it moved.

#include <memwall/core/execution.hpp>
#include <memwall/hardware/traffic.hpp>
#include <string>
#include <utility>
#include <vector>

#include "common/stopwatch.hpp"
#include "datasets/images.hpp"
#include "datasets/labelled_set.hpp"

namespace tour {

using examples::stopwatch;

struct finding {
  std::string result;                                   ///< For people.
  std::vector<std::pair<std::string, double>> figures;  ///< The same, for programs.
  double seconds = 0;                                   ///< Measured.
  double work = 0;                                      ///< Done in that time, in `work_unit`s.
  std::string work_unit;
  memwall::traffic moved;
};

finding transform_images(const datasets::images& images);
finding cluster_images(const datasets::images& images, memwall::threads execution);
finding pebble_the_challenge();
finding search_images(const datasets::images& stored, const datasets::images& asked,
                      memwall::threads execution);
finding train_network(const datasets::labelled_set& set, memwall::threads execution);
finding batch_images(const datasets::images& images);

}  // namespace tour
