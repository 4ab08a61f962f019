import { MAX_SNAPSHOT_BYTES } from '../snapshot/limits.js';
import { MINUTE_MS } from '../time/units.js';
import { MAX_POLICY_BYTES } from '../trust/limits.js';

const KIB = 1024;

/** Folders and a file manager's litter included. An export has eight. */
export const MAX_ARCHIVE_ENTRIES = 64;
export const MAX_LITTER_BYTES = 64 * KIB;
export const MAX_MANIFEST_BYTES = 256 * KIB;
export const MAX_CHECKPOINT_BYTES = 4 * KIB;
/** Room for the largest policy in base64, with its signatures. A bundle or a report is smaller. */
export const MAX_LINE_BYTES = 2 * MAX_POLICY_BYTES;
/** Quoting a snapshot at most doubles it. */
export const MAX_SNAPSHOT_LINE_BYTES = 2 * MAX_SNAPSHOT_BYTES + KIB;

export const PACKED_CHUNK_BYTES = 128 * KIB;
export const UNPACKED_CHUNK_BYTES = 256 * KIB;
export const UNPACKED_AHEAD_BYTES = 1024 * KIB;
/** How much of the log, and how many of its timestamps, other threads verify at once. */
export const READ_AHEAD_BYTES = 256 * KIB;
export const READ_AHEAD_RUN_BYTES = 64 * KIB;
export const STAMPS_IN_FLIGHT = 128;

/** The audit notes a decision whose signed and logged times are further apart. */
export const USUAL_LOGGING_DELAY_MS = 60 * MINUTE_MS;
export const MAX_TIME_NOTES = 20;

export const MAX_DATE_LENGTH = 100;
/** How many an evidence export asks of the registry's record in one read. */
export const BUNDLES_AT_ONCE = 100;
export const SNAPSHOTS_AT_ONCE = 50;
/** How long the command waits for the next byte of an export. */
export const EXPORT_SILENCE_MS = 10 * MINUTE_MS;
/** A run of reports that stays silent for this long without its last one has a gap. */
export const RUN_SILENCE_MS = 30 * MINUTE_MS;
/** A spreadsheet holds 32,767 characters in a cell. */
export const MAX_CELL_LENGTH = 32_000;
/** In the HTML report: of one decision's diff, and of the table of use. */
export const MAX_DIFF_ROWS = 2000;
export const MAX_USE_ROWS = 20_000;

export const MONITOR_INTERVAL_MS = MINUTE_MS;
/** How long the monitor tries a registry that does not answer, before it exits. */
export const MONITOR_PATIENCE_MS = 60 * MINUTE_MS;
/** How long a killed monitor's lock lasts. */
export const MONITOR_LOCK_MS = 30_000;
export const STATUSES_AT_ONCE = 16;
