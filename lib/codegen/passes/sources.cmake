# The passes that libptxkit.so and ptxkit::llvm share. Both build them as one unit, so that LLVM's
# headers are read once: a name that is private to a file must still be unique.
set(PTXKIT_PASS_SOURCES
  absolute_differences.cpp acquire_loads.cpp aliases.cpp atomic_types.cpp atomics.cpp
  byte_extracts.cpp byval_pointers.cpp calls.cpp complements.cpp convergence.cpp conversions.cpp
  element_types.cpp fixed_point.cpp float_ranges.cpp freeze_chains.cpp high_products.cpp
  impossible_casts.cpp initializers.cpp inserted_lanes.cpp large_integers.cpp large_values.cpp
  launch_bounds.cpp local_allocas.cpp local_atomics.cpp loop_exits.cpp masked_loads.cpp
  masked_selects.cpp memory_intrinsics.cpp memory_model.cpp memory_scopes.cpp memset_copies.cpp
  merged_stores.cpp mixed_comparisons.cpp narrow_fma.cpp narrow_indices.cpp narrow_registers.cpp
  narrow_stores.cpp negation_flags.cpp negations.cpp noncoherent_loads.cpp null_pointers.cpp
  odd_accesses.cpp odd_slots.cpp odd_vectors.cpp packed_constants.cpp packed_words.cpp
  parameter_bytes.cpp parameters.cpp permute_chains.cpp predicated_zeros.cpp ptx_text.cpp
  rotations.cpp saturation.cpp scalar_to_vector.cpp shared_address_tables.cpp shifts.cpp
  signed_zeros.cpp stack_alignment.cpp stack_frames.cpp stack_pointers.cpp unaligned_aggregates.cpp
  undefined_symbols.cpp va_arg.cpp vector_flags.cpp vector_intrinsics.cpp wide_loads.cpp
  workarounds.cpp)
list(TRANSFORM PTXKIT_PASS_SOURCES PREPEND workarounds/)
list(APPEND PTXKIT_PASS_SOURCES
  address_spaces.cpp c_library.cpp c_math.cpp float_policy.cpp legalize.cpp libdevice_calls.cpp
  link.cpp llvm_versions.cpp math.cpp messages.cpp nvvm.cpp plain_forms.cpp rewrite.cpp
  validity.cpp wide_conversions.cpp)
list(TRANSFORM PTXKIT_PASS_SOURCES PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
