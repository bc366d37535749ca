#pragma once

#include <cstddef>
#include <memwall/hashing/vector_index.hpp>
#include <memwall/io/table.hpp>

#include "ann_parts/flags.hpp"
#include "common/progress_line.hpp"

namespace ann_parts {

struct timed_matches {
  memwall::hashing::matches found;
  double calibration_seconds = 0;
  double seconds = 0;  ///< Of the calls alone.
};

/// Answers all the queries, in calls of the size that the flags give.
timed_matches search_all(const memwall::hashing::vector_index& index,
                         const memwall::io::table& queries, const flags& given,
                         examples::progress_line& progress);

}  // namespace ann_parts
