#!/usr/bin/env bash
# Prints the seconds to compile one call of each family at -O2: the least of three runs. An argument
# names another folder of headers.
set -euo pipefail
include=${1:-$(dirname "$0")/../include}

# Usage: least_seconds CODE [FLAGS]
least_seconds() {
  local TIMEFORMAT=%2R
  for _ in 1 2 3; do
    { time "${CXX:-c++}" -std=c++20 -O2 -I"$include" "${@:2}" -xc++ -c -o /dev/null - <<<"$1" 2>&3; } 2>&1
  done 3>&2 | sort -n | sed -n 1p
}

# Usage: measure HEADER PARAMETERS BODY
measure() {
  local alone="#include <memwall/$1.hpp>"
  local call="$alone
    using namespace memwall;
    auto call($2) { $3; }"
  echo "| \`$1.hpp\` | $(least_seconds "$alone") | $(least_seconds "$call")" \
    "| $(least_seconds "$call" -DMEMWALL_SEPARATE_COMPILATION) |"
}

printf '| Header | The include alone | One call | One call, compiled separately |\n|---|---|---|---|\n'
measure wht 'std::span<float> signal' 'wht::transform(signal)'
measure kmeans 'matrix_view<const float> points' 'return kmeans::fit(points, {})'
measure pebbling 'const pebbling::chain& problem' 'return pebbling::plan(problem)'
measure pebbling 'const pebbling::graph& problem' 'return pebbling::plan_heuristic(problem)'
measure nn 'nn::network& net, const std::vector<std::vector<std::pair<int, float>>>& features,
  const std::vector<std::vector<int>>& labels' 'net = nn::network{nn::network_options{}};
  return net.train(features, labels)'
measure batching 'const std::vector<int>& items' \
  'batching::batcher batcher{{}, batching::surprisal{}}; return std::ranges::distance(batcher.batches(items))'
