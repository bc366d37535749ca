#pragma once

#include <memwall/pebbling/schedule.hpp>
#include <string>
#include <vector>

namespace examples {

/// A few sentences, read off the moves and the plans for neighbouring games.
std::vector<std::string> explain(const memwall::pebbling::game_schedule& moves);

/// Nodes against moves, with a line for as long as each pebble lies.
std::string to_svg(const memwall::pebbling::game_schedule& moves);

}  // namespace examples
