export type Settings = Record<string, string>;

/** A row of system.settings. */
export interface InForce {
  name: string;
  value: string;
  /** Set for a readonly=1 user, and by a constraint. */
  locked: number;
}

/**
 * These could falsify the very statement that reads the profile, so they are always sent. Every server since 23.8 knows
 * them, and they are its defaults: a readonly=1 user may send them, and is refused by name when the profile differs.
 */
export const GUARDS: Settings = {
  dialect: 'clickhouse',
  limit: '0',
  offset: '0',
  additional_table_filters: '{}',
  additional_result_filter: '',
  use_query_cache: '0',
  read_overflow_mode: 'throw',
  result_overflow_mode: 'throw',
  timeout_overflow_mode: 'throw',
  set_overflow_mode: 'throw',
};

/** Any other value changes an answer without an error. One is sent only to a server that knows it and differs. */
const REQUIRED: Settings = {
  // Limits that cut an answer short.
  read_overflow_mode_leaf: 'throw',
  timeout_overflow_mode_leaf: 'throw',
  group_by_overflow_mode: 'throw',
  sort_overflow_mode: 'throw',
  distinct_overflow_mode: 'throw',
  join_overflow_mode: 'throw',
  transfer_overflow_mode: 'throw',
  partial_result_on_first_cancel: '0',
  discard_query_data: '0',
  // Which rows are read.
  final: '0',
  do_not_merge_across_partitions_select_final: '0',
  apply_deleted_mask: '1',
  apply_patch_parts: '1',
  ignore_cold_parts_seconds: '0',
  implicit_table_at_top_level: '',
  // Reading a Kafka table would consume its messages.
  stream_like_engine_allow_direct_select: '0',
  // Which shards are read, and whether their answers are merged.
  skip_unavailable_shards: '0',
  optimize_skip_unused_shards: '0',
  distributed_group_by_no_merge: '0',
  parallel_replicas_count: '0',
  // What a statement means.
  session_timezone: '',
  join_use_nulls: '0',
  join_default_strictness: 'ALL',
  join_any_take_last_row: '0',
  any_join_distinct_right_table_keys: '0',
  intersect_default_mode: 'ALL',
  except_default_mode: 'ALL',
  transform_null_in: '0',
  group_by_use_nulls: '0',
  cast_keep_nullable: '0',
  aggregate_functions_null_for_empty: '0',
  empty_result_for_aggregation_by_empty_set: '0',
  empty_result_for_aggregation_by_constant_keys_on_empty_set: '1',
  count_distinct_implementation: 'uniqExact',
  optimize_trivial_approximate_count_query: '0',
  decimal_check_overflow: '1',
  prefer_column_name_to_alias: '0',
  enable_positional_arguments: '1',
  // How an answer is written.
  extremes: '0',
  describe_include_subcolumns: '0',
  describe_include_virtual_columns: '0',
  bool_true_representation: 'true',
  bool_false_representation: 'false',
  date_time_output_format: 'simple',
  date_time_64_output_format_cut_trailing_zeros_align_to_groups_of_thousands: '0',
  output_format_decimal_trailing_zeros: '0',
  output_format_always_write_decimal_point_in_float_and_decimal: '0',
  output_format_float_precision: '0',
  output_format_trim_fixed_string: '0',
  output_format_json_named_tuples_as_objects: '1',
  output_format_json_map_as_array_of_tuples: '0',
  output_format_json_array_of_rows: '0',
  output_format_tsv_crlf_end_of_line: '0',
  format_tsv_null_representation: '\\N',
  output_format_binary_encode_types_in_binary_format: '0',
};

export const NO_PROJECTIONS: Settings = { optimize_use_projections: '0' };

/** These differ from the defaults of the server or of its `compatibility`, so they are sent only where the user may. */
const PREFERRED: Settings = {
  ...NO_PROJECTIONS,
  defer_partition_pruning_after_final: '1',
  fallback_to_stale_replicas_for_distributed_queries: '0',
  cancel_http_readonly_queries_on_client_close: '1',
};

/** Settings that do harm only at some values, or only together. */
function conditional(value: (name: string) => string | undefined): { required: Settings; preferred: Settings } {
  const inexactFinal =
    value('use_skip_indexes_if_final') === '1' && value('use_skip_indexes_if_final_exact_mode') !== '1';
  return {
    required: {
      ...(inexactFinal && { use_skip_indexes_if_final: '0' }),
      ...(value('distributed_product_mode') === 'local' && { distributed_product_mode: 'global' }),
      // At 0, no replica counts as stale.
      ...(value('max_replica_delay_for_distributed_queries') === '0' && {
        max_replica_delay_for_distributed_queries: '300',
      }),
    },
    preferred: value('readonly') === '0' ? { readonly: '2' } : {},
  };
}

const NAMES = [
  ...Object.keys({ ...REQUIRED, ...PREFERRED }),
  ...['use_skip_indexes_if_final', 'use_skip_indexes_if_final_exact_mode', 'distributed_product_mode'],
  ...['max_replica_delay_for_distributed_queries', 'readonly'],
];

export const READ_PROFILE = `SELECT name, value, readonly AS locked FROM system.settings WHERE name IN ('${NAMES.join("', '")}')`;

export function unsafeProfile(wanted: Settings, cause?: unknown): Error {
  const list = Object.entries(wanted).map(([name, value]) => `${name} = '${value}'`);
  const problem = "the user's profile could silently change an answer, and the user may not override it";
  return new Error(`${problem}; set ${list.join(', ')} for this user, or allow the change with readonly = 2`, {
    cause,
  });
}

/** What to send with every statement, given the profile. It throws when the profile cannot be made safe. */
export function overridesFor(profile: InForce[]): Settings {
  const inForce = new Map(profile.map((setting) => [setting.name, setting]));
  if (!inForce.has('readonly')) throw new Error("system.settings does not show the user's profile");
  const { required, preferred } = conditional((name) => inForce.get(name)?.value);
  const differing = (wanted: Settings): [string, string][] =>
    Object.entries(wanted).filter(([name, value]) => (inForce.get(name)?.value ?? value) !== value);
  const isLocked = ([name]: [string, string]): boolean => Boolean(inForce.get(name)?.locked);

  const needed = differing({ ...REQUIRED, ...required });
  if (needed.some(isLocked)) throw unsafeProfile(Object.fromEntries(needed.filter(isLocked)));
  const allowed = differing({ ...PREFERRED, ...preferred }).filter((setting) => !isLocked(setting));
  return { ...GUARDS, ...Object.fromEntries([...needed, ...allowed]) };
}
