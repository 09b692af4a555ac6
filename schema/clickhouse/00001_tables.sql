-- ClickHouse has no transactions or locks, so every statement must bear being run
-- again, and by several nodes at once. A later migration may only add, and with
-- defaults: nodes of the version before go on reading and writing.
--
-- In a Replicated database, each engine below becomes its Replicated twin.
-- +goose NO TRANSACTION
-- +goose Up

-- Every table is synced, merges included: a power cut must not lose rows behind
-- a checkpoint that survives. That done, replaced parts are no safety net, and
-- would only keep expired payloads on disk (for 8 minutes, by default), so they
-- are cleaned up within seconds.

CREATE TABLE IF NOT EXISTS claims
(
    rank       UInt64,
    claimed_at DateTime64(9, 'UTC') DEFAULT now64(9),
    generation UInt64,
    store_id   String,
    epoch      String
)
ENGINE = MergeTree
ORDER BY rank
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
COMMENT 'Internal: every generation of history that a node has proposed. The view source shows the current one.';

CREATE TABLE IF NOT EXISTS durations
(
    name        String,
    nanoseconds Int64,
    -- Without it, a replicated table would drop a return to an earlier value as a repeated insert.
    saved_at    DateTime64(9, 'UTC')
)
ENGINE = ReplacingMergeTree
ORDER BY name
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
COMMENT 'Internal: how long history is kept.';

CREATE TABLE IF NOT EXISTS checkpoints
(
    generation    UInt64,
    log_partition UInt32,
    position      UInt64
)
ENGINE = ReplacingMergeTree(position)
ORDER BY (generation, log_partition)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
COMMENT 'Internal: every fact before these positions is in history.';

-- The three tables of rows start their keys with what a delivery ID carries: a
-- hash of its tenant, and when its event was accepted. That time never changes,
-- so all versions of a row meet in one partition, and a day expires as a whole.
--
-- Each generation has partitions of its own, so that removing one that has been
-- replaced cannot touch the rows of the current one.
--
-- Two tenants may share a hash. The index on tenant_id serves analysts, who
-- name the tenant and not its hash.
--
-- Parts under 64 MiB are compact, so that a flush syncs a few files, not two a column.

CREATE TABLE IF NOT EXISTS event_rows
(
    generation     UInt64,
    tenant_hash    UInt32,
    accepted_at    DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    tenant_id      String,
    version        UInt64 CODEC(Delta, ZSTD(1)),
    id             String,
    type           String,
    schema_version String,
    object_id      String,
    object_version Nullable(Int64),
    ordering_key   String,
    occurred_at    DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    data_size      UInt32,
    data           String CODEC(ZSTD(1)),

    INDEX by_tenant tenant_id TYPE minmax GRANULARITY 1,
    INDEX by_id id TYPE bloom_filter(0.005) GRANULARITY 4,
    INDEX by_object object_id TYPE bloom_filter(0.005) GRANULARITY 4
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY (generation, toYYYYMMDD(accepted_at))
PRIMARY KEY (tenant_hash, accepted_at)
ORDER BY (tenant_hash, accepted_at, tenant_id, generation)
-- Reading one payload unpacks its granule, so granules are small.
SETTINGS index_granularity = 1024, index_granularity_bytes = 2097152,
    default_compression_codec = 'ZSTD(1)', min_bytes_for_wide_part = 67108864,
    old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 0,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
COMMENT 'Internal: query the view events instead.';

CREATE TABLE IF NOT EXISTS delivery_rows
(
    generation              UInt64,
    tenant_hash             UInt32,
    accepted_at             DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    id                      FixedString(20),
    version                 UInt64 CODEC(Delta, ZSTD(1)),
    tenant_id               String,
    endpoint_id             FixedString(20),
    endpoint_config_version UInt32,
    event_id                String,
    event_type              String,
    event_position          UInt64 CODEC(Delta, ZSTD(1)),
    status                  String,
    failure_reason          String,
    waited_for              String,
    attempt_count           UInt32,
    failure_count           UInt32,
    -- In these times, zero means none.
    next_attempt_at         DateTime64(6, 'UTC'),
    expires_at              DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    replay_until            DateTime64(6, 'UTC'),

    INDEX by_tenant tenant_id TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY (generation, toYYYYMMDD(accepted_at))
PRIMARY KEY (tenant_hash, accepted_at)
ORDER BY (tenant_hash, accepted_at, id, generation)
SETTINGS default_compression_codec = 'ZSTD(1)', min_bytes_for_wide_part = 67108864,
    old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 0,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
COMMENT 'Internal: query the view deliveries instead.';

CREATE TABLE IF NOT EXISTS attempt_rows
(
    generation              UInt64,
    tenant_hash             UInt32,
    accepted_at             DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    delivery_id             FixedString(20),
    attempt_number          UInt32,
    version                 UInt64 CODEC(Delta, ZSTD(1)),
    tenant_id               String,
    endpoint_id             FixedString(20),
    endpoint_config_version UInt32,
    event_type              String,
    actor                   String,
    url                     String,
    started_at              DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    finished_at             DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    http_status             UInt16,
    error_class             String,
    error                   String,
    response_digest         String,
    response_excerpt        String,
    retry_after_ns          Int64,

    INDEX by_tenant tenant_id TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY (generation, toYYYYMMDD(accepted_at))
PRIMARY KEY (tenant_hash, accepted_at)
ORDER BY (tenant_hash, accepted_at, delivery_id, attempt_number, generation)
SETTINGS default_compression_codec = 'ZSTD(1)', min_bytes_for_wide_part = 67108864,
    old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 0,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
COMMENT 'Internal: query the view attempts instead.';
