#pragma once

// Finds columns by the names, places and ranges of `table_options`.

#include <algorithm>
#include <cstddef>
#include <map>
#include <memwall/io/detail/cells.hpp>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/questions.hpp>
#include <memwall/io/table_options.hpp>
#include <numeric>
#include <string>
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

/// The columns that `keys` stand for. "name:1" or "place:1" also settles a bare "1" beside it.
inline places find_columns(const input& in, const std::vector<std::string>& keys,
                           const std::string& option, std::size_t width,
                           const std::vector<std::string>& names, questions& open) {
  name_index index{keys.empty() ? keys : names};
  const auto has = [&](const std::string& key) { return std::ranges::count(keys, key) != 0; };
  places found;
  for (const std::string& key : keys) {
    const bool is_marked = key.starts_with("name:") || key.starts_with("place:");
    const std::string bare = key.substr(is_marked ? key.find(':') + 1 : 0);
    places named = key.starts_with("place:") ? places{} : index.find(bare);
    places placed = key.starts_with("name:") ? places{} : places_in(bare, width);
    if (!named.empty() && !placed.empty() && named != placed) {
      if (!has("name:" + key) && !has("place:" + key)) {
        open.ask(text_of(excerpt(key), " names column ", named[0] + 1, ", but may mean a place"),
                 option + "=place:" + key, option + "=name:" + key);
        placed.resize(option == "columns" ? placed.size() : 0);
      } else if (!has("place:" + key)) {
        placed = named;
      }
    } else if (named.size() > 1) {
      in.refuse("several columns are named ", excerpt(key), "; give a place, such as ",
                named[0] + 1);
    } else if (named.empty() && placed.empty()) {
      open.refuse_if_any(in);
      in.refuse("it has no column ", excerpt(key), "; give ",
                names.empty() ? "" : "a name in the header or ", "a number from 1 to ", width);
    } else if (placed.empty()) {
      placed = named;
    }
    if (!is_marked || !has(bare) || option != "columns") {
      found.insert(found.end(), placed.begin(), placed.end());
    }
  }
  return found;
}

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
      open.refuse_if_any(in);
      in.refuse("it has ",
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
  places chosen = options.columns.empty()
                      ? places_in(text_of("1-", width), width)
                      : find_columns(in, options.columns, "columns", width, names, open);
  std::vector<bool> is_kept(width);
  for (const std::size_t col : chosen) {
    if (is_kept[col]) {
      open.refuse_if_any(in);
      in.refuse("column ", col + 1, " is chosen twice");
    }
    is_kept[col] = true;
  }
  for (const auto col :
       find_columns(in, options.skip_columns, "skip_columns", width, names, open)) {
    is_kept[col] = false;
  }
  std::erase_if(chosen, [&](std::size_t col) { return !is_kept[col]; });
  if (chosen.empty()) {
    open.refuse_if_any(in);
    in.refuse("no column is left to read");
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
