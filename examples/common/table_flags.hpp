#pragma once

// The flags of a program that reads a table.

#include <algorithm>
#include <memwall/io/table_options.hpp>
#include <string>
#include <vector>

#include "common/flag_group.hpp"
#include "common/table_input.hpp"

namespace examples {

inline std::string with_standard_input(const std::string& path) {
  return path == "-" ? "/dev/stdin" : path;
}

/// `contents` starts its help.
inline void add_table_file(CLI::App& app, std::string& file, const std::string& contents) {
  app.add_option("FILE", file,
                 contents + ": CSV, TSV, .npy, IDX or .fvecs and its kin, gzipped or not")
      ->required()
      ->transform(with_standard_input)
      ->check(not_empty());
}

inline void add_reading_flags(CLI::App& app, memwall::io::table_options& reading) {
  constexpr const char* heading = "Reading FILE (by default, found from the file)";
  const flag_group add{app, heading};
  add.list("--columns", reading.columns,
           "Read these: names, or places from 1, as in x,y,5-9, name:1 or place:1");
  add.list("--skip-columns", reading.skip_columns, "Leave these out");
  add.character("--separator", reading.separator,
                {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}},
                "comma, semicolon, tab, space, | or :");
  add.character("--decimal", reading.decimal, {{"point", '.'}, {"comma", ','}},
                "point or comma; the other may then group thousands");
  app.add_flag_callback(
         "--header", [&] { reading.header = true; }, "The first row names the columns")
      ->group(heading)
      ->excludes(app.add_flag_callback(
                        "--no-header", [&] { reading.header = false; }, "The first row is a point")
                     ->group(heading));
  add.count("--skip-lines", reading.skip_lines, "Lines at the top to pass over")->take_last();
  add.count("--skip-rows", reading.skip_rows, "Leave out the rows on these lines, from 1")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("");
  add.flag("--as-is", reading.as_is, "What looks like sums or row numbers is data");
  const std::vector<std::string> formats = format_names();
  app.add_option("--format", "Needed only for vectors whose bytes do not tell")
      ->type_name("TEXT")
      ->check(CLI::IsMember(formats))
      ->each([&reading, formats](const std::string& name) {
        reading.format = static_cast<memwall::io::table_format>(std::ranges::find(formats, name) -
                                                                formats.begin());
      })
      ->group(heading);
}

}  // namespace examples
