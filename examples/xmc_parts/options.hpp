#pragma once

// From flags to the library's options.

#include <cstddef>
#include <memwall/io/sparse_samples.hpp>
#include <memwall/nn/layers.hpp>
#include <memwall/nn/training.hpp>
#include <string>
#include <vector>

#include "xmc_parts/flags.hpp"

namespace xmc_parts {

std::vector<std::string> hasher_names();
std::vector<std::string> optimiser_names();
std::vector<std::string> sharing_names();
std::vector<std::string> loss_names();
std::vector<std::string> miner_names();

/// Throws if the network would not fit in the memory of this machine or container.
memwall::nn::network_options network_for(const flags& given,
                                         const memwall::io::sparse_samples& set);

memwall::nn::train_options training_for(const flags& given);

}  // namespace xmc_parts
