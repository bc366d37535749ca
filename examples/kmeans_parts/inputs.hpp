#pragma once

#include <cstddef>
#include <memwall/io/table.hpp>
#include <optional>
#include <string>
#include <vector>

#include "kmeans_parts/flags.hpp"

namespace kmeans_parts {

/// In the narrowest type that holds them exactly, which makes the fit faster and no different.
memwall::io::table read_points(const flags& given);

/// The same, for `count` rows from `first`, or as many as there are. It holds no others.
memwall::io::table read_rows(const flags& given, std::size_t first, std::size_t count);

/// All about the points but their values.
memwall::io::table read_outline(const flags& given);

/// One for each of the rows of `points`, or none if none were asked for.
std::vector<double> read_weights(const flags& given, const memwall::io::table& points);

/// The table of `--init-from`, if there is one, with its columns in the order of `points`.
std::optional<memwall::io::table> read_start(const flags& given, const memwall::io::table& points);

}  // namespace kmeans_parts
