import { MINUTE_MS } from '../time/units.js';

export const ROWS_PER_PAGE = 50;
export const MAX_SEARCH_LENGTH = 200;

/** A diff is cut into pages of about this many characters, counting each row and edit as some more. */
export const PAGE_WEIGHT = 200_000;
export const ROW_WEIGHT = 80;
/** A longer row continues on the next. */
export const MAX_ROW_LENGTH = 20_000;
/** For text in a summary, which stands whole in the diff or in the snapshot's bytes. */
export const MAX_SUMMARY_LENGTH = 400;
export const MAX_SUMMARY_ENTRIES = 50;

/** The snapshots behind the diffs that are kept for turning pages. */
export const MAX_KEPT_DIFF_BYTES = 32 * 1024 * 1024;

/** Room for a reason and for a tick beside each of a snapshot's items. */
export const MAX_FORM_BYTES = 512 * 1024;
/** `toolvouch review` holds an unlocked key, so it ends when nobody uses it. */
export const IDLE_MS = 30 * MINUTE_MS;
/** The reviews, in as many tabs, on which a reviewer can decide without opening them again. */
export const MAX_OPEN_REVIEWS = 32;
