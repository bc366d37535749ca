#include "common/scatter_plot.hpp"

#include <string>

#include "support/catch.hpp"

TEST_CASE("every text of a plot stays text") {
  const std::string markup = "<script>&";
  const std::string svg = to_svg(
      examples::scatter_plot{markup + "title",
                             markup + "across",
                             markup + "up",
                             {{1, 2, markup + "point"}},
                             {{markup + "curve", {{1, 1}, {2, 2}}}},
                             false,
                             false,
                             {{markup + "group", "red", {{{0, 0}, {1, 1}, markup + "box"}}}}});
  CHECK_THAT(svg, !support::says("<script"));
  for (const std::string place : {"title", "across", "up", "point", "curve", "group", "box"}) {
    CHECK_THAT(svg, support::says(">&#60;script&#62;&#38;" + place + "<"));
  }
}
