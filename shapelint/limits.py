"""Every limit of the analysis. Past a limit, a value is unknown or an operation is unchecked."""

from dataclasses import dataclass
from typing import Final


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Limits:
    # Source files
    max_shape_length: int = 400  # characters
    max_axis_tokens: int = 40
    max_description_length: int = 3000  # characters
    max_brackets: int = 50  # open at once
    # operators, calls, subscripts and attributes along one path into an expression
    max_expression_chain: int = 500
    max_adjacent_strings: int = 3000  # libcst's own limit; each takes its share of MAX_CHAIN
    max_indents: int = 50
    max_elifs: int = 300  # of all the `if` statements around a line
    max_context_managers: int = 50  # of all the `with` statements around a line
    max_notebook_size: int = 100_000_000  # bytes, outputs included
    max_code_size: int = 2_000_000  # bytes of a Python file, or characters of a notebook's code cells

    # Data files
    max_hdf5_objects: int = 10_000  # groups and datasets; an object with two links counts twice
    max_json_bytes: int = 16 * 2**20
    max_pickle_opcodes: int = 1_000_000
    max_corpus_characters: int = 32 * 2**20
    # read or decompressed from one file; seeking in a plain file is free
    max_scanned_bytes: int = 1024 * 2**20
    max_buffered_bytes: int = 64 * 2**20  # returned by one read
    max_data_depth: int = 32
    max_visited_values: int = 2_000_000  # a value that is referenced twice counts twice
    max_sequence_items: int = 256  # a longer sequence becomes RepeatedInfo
    max_mapping_entries: int = 2000  # a larger dict becomes LargeMappingInfo
    max_sequence_values: int = 4096  # as the two above, but counting all nested values
    max_mapping_values: int = 32_768
    max_data_string_length: int = 1000
    max_expanded_nodes: int = 200_000  # after every alias is replaced by its anchor's value

    # Symbolic sizes
    max_factors: int = 16
    max_polynomial_terms: int = 24
    max_polynomial_degree: int = 8
    max_int_bits: int = 128
    max_opaque_factors: int = 32  # the divisions, minima and maxima in one factor, written out in full

    # Values and joins
    max_list_items: int = 512
    max_sequence_nesting: int = 8
    max_nested_elements: int = 4096
    max_join_depth: int = 8
    max_join_pairs: int = 512
    max_join_visits: int = 8192  # of parts, in one join or comparison
    max_join_covers: int = 3
    max_join_aliases: int = 128
    max_join_alternatives: int = 10

    # Shape functions
    max_split_parts: int = 64  # a split into more parts is summarized
    max_history_depth: int = 48
    max_tolist_items: int = 8
    max_deferred_depth: int = 16
    max_searched_arrays: int = 64

    # The interpreter
    max_reason_depth: int = 32
    long_run_steps: int = 5000
    max_expanded_items: int = 64
    max_dependencies: int = 64
    max_layer_count: int = 16  # a list this short is more likely to hold layers than examples or time steps
    # The most steps to spend on unrolling a loop that ...
    plain_unroll_steps: int = 40
    counting_unroll_steps: int = 600  # changes an int or a length
    keyed_unroll_steps: int = 1500  # selects entries by its index
    mixed_unroll_steps: int = 4000  # visits numbers or strings that differ
    max_unrolled_layers: int = 128
    # A sweep repeats a costly body for several settings. Past this many steps, it ends at the first
    # iteration that runs no new statement.
    max_sweep_steps: int = 15_000
    # a repetition of this cost is joined with its start instead of run again
    min_joined_iteration_steps: int = 500
    min_abridged_iteration_steps: int = 50
    max_listed_layers: int = 12  # a longer loop that appends arrays to a list is taken to be over data
    max_widenings: int = 4
    min_skipped_iteration_steps: int = 200
    max_tree_depth: int = 24
    max_scalar_ancestors: int = 16
    max_path_length: int = 4096
    max_written_values: int = 4096
    max_option_items: int = 100_000  # of a range such as `usecols=range(1, 785)`
    import_steps: int = 5_000
    max_budget_exhaustions: int = 4  # after which only definitions are run
    max_int_vector_length: int = 16
    max_int_vector_value: int = 2**31  # beyond it, NumPy's ints may wrap around
    # The most steps between one array operation and the next.
    synthetic_stall_steps: int = 600
    script_stall_steps: int = 6000
    max_values_per_step: int = 4  # a fingerprint must be much cheaper than the call
    max_consecutive_misses: int = 5
    max_listed_keys: int = 8
    # How many steps another module's code may take between one array operation and the next.
    synthetic_cross_module_steps: int = 60
    script_cross_module_steps: int = 1500
    max_forced_modules: int = 64  # past this many, imports are not run just to find subclasses
    max_plain_data_steps: int = 600  # over all calls of one function
    min_skipped_call_steps: int = 25  # a cheaper call is always interpreted
    max_plain_data_objects: int = 16
    min_memoized_steps: int = 400  # over all calls of one function
    min_memoized_call_steps: int = 50
    max_call_depth: int = 120
    max_recursion: int = 100  # an autograd engine traverses its graph recursively
    max_method_chain: int = 16
    max_string_length: int = 100_000
    max_combinators_tuple_length: int = 8  # of a product, a combination or a permutation
    max_operation_chain: int = 64
    max_pattern_length: int = 40

    # Network roles
    max_axis_sources: int = 16
    max_searched_values: int = 64
    max_traced_arrays: int = 400  # arrays in one traversal
    max_named_layers: int = 64
    max_rearrangements: int = 16

    # Entry points and components
    max_inference_tuple_length: int = 5
    max_setup_methods: int = 2
    max_operands: int = 2
    max_flags: int = 3
    max_string_choices: int = 3  # other values that are tried for the string options of a component
    max_incomplete_layouts: int = 3  # accepted input layouts whose output shape is unknown
    component_cross_module_steps: int = 300  # between two array operations, as in an imported base class
    max_repairs: int = 3
    max_spatial_rank: int = 3
    component_search_steps: int = 5_000  # for all trials of a component, until one fails
    refutation_steps: int = 30_000  # further steps to confirm that failure
    script_steps: int = 100_000
    entry_point_steps: int = 10_000

    # Rules
    max_update_term_users: int = 8  # of each term that is searched for an update
    max_update_terms: int = 16

    # Fault localization
    max_inspected_arrays: int = 12
    max_fix_trials: int = 24  # for one fault
    max_validated_fixes: int = 3
    max_joint_reductions: int = 4
    # How many edits of one kind are taken from the history of the operands, the nearest first.
    max_upstream_edits: int = 6
    max_upstream_product_edits: int = 3
    max_template_edits: int = 2
    max_substitutes: int = 3  # for each operand
    max_size_reads: int = 5

    # Re-analysis and reports
    component_steps_per_file: int = 150_000
    max_findings_per_component: int = 3  # for one component
    max_related_locations: int = 5
    max_context_calls: int = 5
    max_values_per_expression: int = 256
    max_assumption_trials: int = 24
    max_assumption_steps: int = 150_000  # for those trials together
    max_traced_faults: int = 8  # the faults of one outcome that are traced back to assumptions
    max_localized_faults: int = 8
    max_secondary_diagnostics: int = 99  # later diagnostics that are traced back to each localized fault
    max_shapes_per_assignment: int = 64
    max_traced_operations: int = 20_000
    max_argument_depth: int = 8
    # For all the edits that are tried on one entry point.
    max_script_trial_steps: int = 80_000
    max_synthetic_trial_steps: int = 10_000


LIMITS: Final = Limits()
