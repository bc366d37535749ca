#pragma once

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/hashing/any_hasher.hpp>
#include <memwall/hashing/cross_polytope.hpp>
#include <memwall/hashing/hasher.hpp>
#include <memwall/hashing/inner_product_index.hpp>
#include <memwall/hashing/learned_buckets.hpp>
#include <memwall/hashing/minhash.hpp>
#include <memwall/hashing/retrieval.hpp>
#include <memwall/hashing/simhash.hpp>
#include <memwall/hashing/tables.hpp>
#include <memwall/hashing/wta.hpp>

#include <memwall/core/detail/restore_macros.inl>
