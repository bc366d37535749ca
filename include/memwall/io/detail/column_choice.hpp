#pragma once

// Finds columns by the names, places and ranges of `table_options`.

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <memwall/io/detail/cells.hpp>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/questions.hpp>
#include <memwall/io/table_options.hpp>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace memwall::io::detail {

using places = std::vector<std::size_t>;  ///< Of columns, from 0.

/// None unless `key` is a place or a range within `width`.
inline places places_in(const std::string& key, std::size_t width) {
  const std::size_t dash = key.find('-');
  const std::size_t first = whole_number(key.substr(0, dash)).value_or(0);
  const std::size_t last = whole_number(key.substr(dash + 1)).value_or(0);
  places found(first == 0 || first > last || last > width ? 0 : last - first + 1);
  std::iota(found.begin(), found.end(), first - 1);
  return found;
}

/// The case of a name matters only where it tells columns apart.
class name_index {
 public:
  name_index() = default;
  explicit name_index(const std::vector<std::string>& names) {
    for (std::size_t col = 0; col < names.size(); ++col) {
      exact_[names[col]].push_back(col);
      lowered_[lower_case(names[col])].push_back(col);
    }
  }

  places find(const std::string& name) {
    return exact_.contains(name) ? exact_[name] : lowered_[lower_case(name)];
  }

  /// The column of each name, or `npos`. Names that repeat are paired in their order, if they
  /// repeat as often here.
  places match(const std::vector<std::string>& wanted) {
    std::map<places, places> claims;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      claims[find(wanted[at])].push_back(at);
    }
    places matched(wanted.size(), std::string::npos);
    for (const auto& [columns, claimants] : claims) {
      for (std::size_t at = 0; at < columns.size() && columns.size() == claimants.size(); ++at) {
        matched[claimants[at]] = columns[at];
      }
    }
    return matched;
  }

 private:
  std::map<std::string, places> exact_;
  std::map<std::string, places> lowered_;
};

/// Finds what the keys of `columns` or `skip_columns` stand for.
struct column_finder {
  const input* in;
  questions* open;
  std::size_t width;
  name_index index;
  bool is_header_sure;  ///< If not, the other reading has no names.

  /// "name:1" or "place:1" also settles a bare "1" beside it, so that advice only adds.
  places find_all(std::vector<std::string> keys, const std::string& option) {
    for (std::size_t at = keys.size(); at-- > 0;) {
      const std::string bare = unmarked(keys[at]);
      if (const auto settled = bare == keys[at] ? keys.end() : std::ranges::find(keys, bare);
          settled != keys.end()) {
        *settled = keys[at];
        keys.erase(keys.begin() + static_cast<std::ptrdiff_t>(at));
      }
    }
    places found;
    for (const std::string& key : keys) {
      std::ranges::copy(find(key, option), std::back_inserter(found));
    }
    return found;
  }

  std::string unmarked(const std::string& key) {
    const bool is_marked = key.starts_with("name:") || key.starts_with("place:");
    return key.substr(is_marked && index.find(key).empty() ? key.find(':') + 1 : 0);
  }

  places find(const std::string& key, const std::string& option) {
    const std::string bare = unmarked(key);
    places named = key == "place:" + bare ? places{} : index.find(bare);
    places placed = key == "name:" + bare ? places{} : places_in(bare, width);
    if (!named.empty() && !placed.empty() && named != placed) {
      open->ask(text_of(excerpt(key), " names column ", named[0] + 1, ", but may mean a place"),
                text_of(option, "=place:", key),
                text_of(option, is_header_sure ? "=name:" : "=place:", key));
      return option == "columns" ? placed : places{};  // So that neither hides a further doubt.
    }
    if (named.size() > 1) {
      in->refuse("several columns are named ", excerpt(key), "; give a place, such as ",
                 named[0] + 1);
    }
    if (named.empty() && placed.empty()) {
      open->refuse(*in, "it has no column ", excerpt(key),
                   "; give a name in the header, if it has one, or a number from 1 to ", width);
    }
    return std::move(named.empty() ? placed : named);
  }
};

/// Those of `chosen` that have the names in `wanted`, in that order.
inline places match_names(const input& in, const questions& open, const places& chosen,
                          const std::vector<std::string>& names,
                          const std::vector<std::string>& wanted) {
  std::vector<std::string> held(chosen.size());
  std::ranges::transform(chosen, held.begin(), [&](std::size_t col) { return names[col]; });
  name_index index{held};
  places matched = index.match(wanted);
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (matched[at] == std::string::npos) {
      open.refuse(in, "it has ",
                  index.find(wanted[at]).empty() ? "no column" : "another count of columns",
                  " named ", excerpt(wanted[at]),
                  held.size() == wanted.size() ? "; set names=none to go by place" : "");
    }
    matched[at] = chosen[matched[at]];
  }
  return matched;
}

/// The columns to read. `names` is the header, or empty.
inline places choose_columns(const input& in, std::size_t width,
                             const std::vector<std::string>& names, const table_options& options,
                             questions& open) {
  const bool has_keys = !options.columns.empty() || !options.skip_columns.empty();
  column_finder finder{&in, &open, width, has_keys ? name_index{names} : name_index{},
                       open.empty() || !std::ranges::all_of(names, is_numeric)};
  places chosen = options.columns.empty() ? places_in(text_of("1-", width), width)
                                          : finder.find_all(options.columns, "columns");
  std::vector<bool> is_kept(width);
  for (const std::size_t col : chosen) {
    if (is_kept[col]) {
      open.refuse(in, "column ", col + 1, " is chosen twice");
    }
    is_kept[col] = true;
  }
  for (const std::size_t col : finder.find_all(options.skip_columns, "skip_columns")) {
    is_kept[col] = false;
  }
  std::erase_if(chosen, [&](std::size_t col) { return !is_kept[col]; });
  if (chosen.empty()) {
    open.refuse(in, "no column is left to read");
  }
  return names.empty() || options.names.empty()
             ? chosen
             : match_names(in, open, chosen, names, options.names);
}

/// The same, for an array.
inline places choose_places(const input& in, std::size_t width, const table_options& options) {
  questions none;
  return choose_columns(in, width, {}, options, none);
}

}  // namespace memwall::io::detail
