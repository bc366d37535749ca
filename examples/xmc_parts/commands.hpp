#pragma once

#include "xmc_parts/flags.hpp"

namespace xmc_parts {

void train(const flags& typed);
void evaluate(const flags& given);
void predict(const flags& given);

}  // namespace xmc_parts
