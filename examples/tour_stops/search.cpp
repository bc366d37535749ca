#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <memwall/hashing/vector_index.hpp>

#include "common/recall.hpp"
#include "tour_stops/stops.hpp"

namespace tour {

finding search_images(const datasets::images& stored, const datasets::images& asked,
                      memwall::threads execution) {
  const auto first = [&](std::size_t count) {
    return asked.matrix().row_range(0, std::min(count, asked.size()));
  };
  const memwall::hashing::vector_index index{stored.matrix(), {}, execution};

  finding found;
  const stopwatch clock;
  const auto nearest = index.search(first(1000), 10, {.recall = 0.95}, execution, found.moved);
  found.seconds = clock.seconds();

  const auto exact = index.search(first(200), 10, {.recall = 1}, execution);
  const double recall = examples::recall_of(nearest, exact);
  found.result = fmt::format("recall@10 {:.3f} on the first {} of {} test images, asked for 0.95",
                             recall, exact.queries(), nearest.queries());
  found.figures = {{"recall", recall}};
  found.work = static_cast<double>(nearest.queries());
  found.work_unit = "queries";
  return found;
}

}  // namespace tour
