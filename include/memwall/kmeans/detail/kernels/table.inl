// The kernels of one target, as pointers, so that what calls them is compiled once.

inline km::kernel_table kmeans_kernels(target /*tag*/) {
  km::kernel_table set{.track_ranges = track_ranges,
                       .multiply_row = multiply_row,
                       .divide_row = divide_row,
                       .divide_limbs = divide_limbs,
                       .move_row = move_row,
                       .transfer_rows = transfer_rows,
                       .add_values = add_values,
                       .squared_distance = squared_distance,
                       .own_distances = own_distances,
                       .add_gains = add_gains,
                       .list_differences = list_differences,
                       .centre_rows = centre_rows,
                       .make_tile = make_tile,
                       .pack_tile = pack_tile,
                       .nearest_in_packed = nearest_in_packed,
                       .nearest_in_tile = nearest_in_tile,
                       .encode_row = encode_row,
                       .bound_slots = bound_slots,
                       .pack_slots = pack_slots,
                       .bound_all_slots = bound_all_slots<false>,
                       .find_two_least = find_two_least,
                       .list_within = list_within,
                       .has_group_within = has_group_within,
                       .list_groups_within = list_groups_within,
                       .store_bounds = store_bounds};
  if constexpr (std::is_same_v<target, avx512::target>) {
    if (has_fused_pairs()) {
      set.bound_all_slots = bound_all_slots < vector_bytes == 64 > ;
    }
  }
  return set;
}

template <class Element>
auto row_reader_for(target /*tag*/, Element /*type*/) {
  return &read_rows<Element>;
}

template <class Element>
auto byte_encoder_for(target /*tag*/, Element /*type*/) {
  return &encode_bytes<Element>;
}
