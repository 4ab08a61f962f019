/** The first report of a run leaves early, so that a crash later in the run shows as a gap. */
export const FIRST_REPORT_MS = 1000;
export const REPORT_INTERVAL_MS = 5 * 60_000;
/** Past either, the counts so far are saved as a report at once. */
export const MAX_COUNTS_PER_REPORT = 1000;
export const MAX_ITEM_CHARACTERS_PER_REPORT = 100_000;
/** Room for those, with every character escaped. */
export const MAX_REPORT_BYTES = 1024 * 1024;
export const MAX_HOST_LENGTH = 255;
/** For all the guards of one home. */
export const MAX_SPOOLED_REPORTS = 5000;
export const MAX_SPOOL_BYTES = 32 * 1024 * 1024;
/** Another agent's report is dropped after this, so that one who never returns does not fill the spool for good. */
export const MAX_UNCLAIMED_MS = 90 * 24 * 60 * 60_000;
/** How long closing waits for the registry. What is left goes with the next guard's reports. */
export const CLOSING_SEND_MS = 1000;
