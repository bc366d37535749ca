#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memwall/io/table.hpp>
#include <memwall/kmeans/result.hpp>
#include <nlohmann/json.hpp>
#include <vector>

#include "kmeans_parts/flags.hpp"

namespace kmeans_parts {

using json = nlohmann::ordered_json;

double seconds_since(std::chrono::steady_clock::time_point start);

/// Of `points`, only the columns and the layout are read.
json describe(const memwall::io::table& points, const std::vector<std::size_t>& sizes);
json describe(const memwall::io::table& points, const memwall::kmeans::result& fitted,
              double seconds);

/// Prints what `work` returns, or words its error for users.
void print_report(const flags& given, const std::function<json()>& work);

}  // namespace kmeans_parts
