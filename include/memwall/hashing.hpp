#pragma once

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/hashing/families.hpp>
#include <memwall/hashing/hasher.hpp>
#include <memwall/hashing/index_file.hpp>
#include <memwall/hashing/inner_product_index.hpp>
#include <memwall/hashing/retrieval.hpp>
#include <memwall/hashing/search_options.hpp>
#include <memwall/hashing/tables.hpp>
#include <memwall/hashing/vector_index.hpp>

#include <memwall/core/detail/restore_macros.inl>
