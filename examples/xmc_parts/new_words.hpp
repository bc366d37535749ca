#pragma once

// More text for a network that was trained on text, which grows by the words that it lacks.

#include <fmt/core.h>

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

/// The samples have the network's ids, and it has their words.
inline sample_file read_with_new_words(const std::string& path, memwall::nn::network& net) {
  sample_file set = read_labelled(path, {});
  if (!set.names.is_text()) {
    set.refuse("it has id:value pairs, and the network was trained on text");
  }
  const renumbering words{set.names.words, net.names().words};
  const renumbering labels{set.names.labels, net.names().labels};
  if (!labels.added.empty()) {
    set.refuse(fmt::format(
        "the network lacks {} of its labels, such as __label__{:.60}, and cannot gain any; "
        "train without --resume, on one file that has all the samples",
        labels.added.size(), labels.added.front()));
  }
  // While the first layer grows, there are two of it.
  const memwall::nn::memory_use used = net.memory();
  const double size = static_cast<double>((used.parameters + used.optimiser).count()) *
                      (2 + (static_cast<double>(words.added.size()) /
                            static_cast<double>(net.features() + net.labels())));
  if (!words.added.empty()) {
    if (size > static_cast<double>(memwall::memory_limit())) {
      set.refuse(
          fmt::format("with its {} new words the network needs about {:.1f} GB, which is more "
                      "than the memory here; leave out rare words",
                      words.added.size(), size / 1e9));
    }
    net.add_words(words.added);
  }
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
