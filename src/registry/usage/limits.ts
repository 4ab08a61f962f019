import { DAY_MS, MINUTE_MS } from '../../time/units.js';

/** Thirteen months, however they fall. */
export const DEFAULT_RETENTION_MS = 397 * DAY_MS;
export const COMMITMENT_INTERVAL_MS = 15 * MINUTE_MS;
/** For one token, on one replica. A fleet may share a token, and empty its spools together after an outage. */
export const REPORTS_PER_MINUTE = 6000;
export const REPORT_BYTES_PER_MINUTE = 32 * 1024 * 1024;
/** One write holds up every other, so it seals or deletes only this many. */
export const REPORTS_PER_WRITE = 2000;
/** An export that is under way may still be reading what has just expired. */
export const EXPIRY_GRACE_MS = 60 * MINUTE_MS;
