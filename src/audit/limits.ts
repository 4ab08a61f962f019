import { MAX_SNAPSHOT_BYTES } from '../snapshot/limits.js';
import { MAX_POLICY_BYTES } from '../trust/limits.js';

const KIB = 1024;
const MINUTE = 60_000;

/** Folders and a file manager's litter included. An export has eight. */
export const MAX_ARCHIVE_ENTRIES = 64;
export const MAX_LITTER_BYTES = 64 * KIB;
export const MAX_MANIFEST_BYTES = 256 * KIB;
export const MAX_CHECKPOINT_BYTES = 4 * KIB;
/** Room for the largest policy in base64, with its signatures. A bundle or a report is smaller. */
export const MAX_LINE_BYTES = 2 * MAX_POLICY_BYTES;
/** Quoting a snapshot at most doubles it. */
export const MAX_SNAPSHOT_LINE_BYTES = 2 * MAX_SNAPSHOT_BYTES + KIB;
/** How many of the log's timestamps are verified at once, on other threads. */
export const STAMPS_IN_FLIGHT = 256;

export const MAX_DATE_LENGTH = 100;
/** A run of reports that stays silent for this long without its last one has a gap. */
export const RUN_SILENCE_MS = 30 * MINUTE;
/** A spreadsheet holds 32,767 characters in a cell. */
export const MAX_CELL_LENGTH = 32_000;
/** Of one decision's diff in the HTML report. */
export const MAX_DIFF_ROWS = 2000;

export const MONITOR_INTERVAL_MS = MINUTE;
export const STATUSES_AT_ONCE = 16;
export const EXPORT_SILENCE_MS = 10 * MINUTE;
/** Of the HTML report's table of use. */
export const MAX_USE_ROWS = 20_000;
/** How long a killed monitor's lock lasts. */
export const MONITOR_LOCK_MS = 30_000;
/** How long the monitor tries a registry that does not answer, before it exits. */
export const MONITOR_PATIENCE_MS = 60 * MINUTE;
export const READ_AHEAD_BYTES = 512 * KIB;
export const UNPACKED_CHUNK_BYTES = 256 * KIB;
