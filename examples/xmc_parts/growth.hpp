#pragma once

// More samples for a trained network, which grows by the features and labels that it lacks.

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/process.hpp>
#include <memwall/nn/network.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "xmc_parts/sample_files.hpp"

namespace xmc_parts {

/// Names by their places in `known`. Those that it lacks get the places that follow.
struct renumbering {
  std::vector<std::uint32_t> ids;
  std::vector<std::string> added;

  renumbering(const std::vector<std::string>& names, const std::vector<std::string>& known) {
    std::unordered_map<std::string_view, std::size_t> places;
    for (std::size_t place = 0; place < known.size(); ++place) {
      places.emplace(known[place], place);
    }
    for (const std::string& name : names) {
      const auto found = places.find(name);
      if (found == places.end()) {
        added.push_back(name);
      }
      const std::size_t id =
          found == places.end() ? known.size() + added.size() - 1 : found->second;
      ids.push_back(static_cast<std::uint32_t>(id));
    }
  }
};

/// While a layer grows, there are two of it. One stray id can ask for terabytes.
inline void require_room(const sample_file& set, const memwall::nn::network& net,
                         std::size_t added) {
  const memwall::nn::memory_use used = net.memory();
  const double size =
      static_cast<double>((used.parameters + used.optimiser).count()) *
      (2 + (static_cast<double>(added) / static_cast<double>(net.features() + net.labels())));
  if (added > 0 && size > static_cast<double>(memwall::memory_limit())) {
    set.refuse(fmt::format(
        "with its {} new features and labels the network needs about {:.1f} GB, "
        "which is more than the memory here; number the ids from 0, or leave out rare words",
        added, size / 1e9));
  }
}

/// For numbered features, which were read with the network's names.
inline void grow_to_fit(const sample_file& set, memwall::nn::network& net) {
  const std::size_t features = std::max(set.features, net.features());
  const std::size_t labels = std::max(set.labels, net.labels());
  require_room(set, net, features + labels - net.features() - net.labels());
  if (const std::vector<std::string>& named = set.names.labels; named.size() > net.labels()) {
    net.add_labels({named.begin() + static_cast<std::ptrdiff_t>(net.labels()), named.end()});
  }
  net.grow(features, labels);
}

/// The samples have the network's ids, and it has their words and labels.
inline sample_file read_with_new_words(const std::string& path, memwall::nn::network& net) {
  sample_file set = read_labelled(path, {});
  if (!set.names.is_text()) {
    set.refuse("it has id:value pairs, and the network was trained on text");
  }
  const renumbering words{set.names.words, net.names().words};
  const renumbering labels{set.names.labels, net.names().labels};
  require_room(set, net, words.added.size() + labels.added.size());
  net.add_words(words.added);
  net.add_labels(labels.added);
  for (auto& feature : set.feature_values) {
    feature.first = words.ids[feature.first];
  }
  for (std::uint32_t& label : set.label_ids) {
    label = labels.ids[label];
  }
  set.names = net.names();
  set.features = net.features();
  set.labels = net.labels();
  return set;
}

}  // namespace xmc_parts
