import { MINUTE_MS } from '../../time/units.js';

/** Between pages, the replica turns to its other requests. */
export const ENTRIES_PER_PAGE = 200;
export const REPORTS_PER_PAGE = 16;
/** On one replica. */
export const MAX_EXPORTS = 4;
export const MAX_EXPORTS_PER_TOKEN = 2;
export const EXPORTS_PER_MINUTE = 120;
/** An export whose reader takes nothing for this long is cut off. */
export const EXPORT_IDLE_MS = 5 * MINUTE_MS;
