#pragma once

#include <string>
#include <vector>

#include "ann_parts/flags.hpp"

namespace ann_parts {

std::vector<std::string> hasher_names();

void build(const flags& given);
void query(const flags& given);

}  // namespace ann_parts
