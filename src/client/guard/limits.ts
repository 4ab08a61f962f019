/** Requests of the client that are not yet answered. */
export const MAX_OPEN_CALLS = 10_000;
/** Requests of the server that the client has not yet answered. */
export const MAX_OPEN_SERVER_REQUESTS = 1000;
/** Cursors of resource lists that a client may still come back with. */
export const MAX_CURSORS = 1024;

/** Different uncovered views that a halted guard keeps. */
export const MAX_HELD_VIEWS = 16;
/** The longest wait before a refresh that only a repeated, idle `list_changed` asks for. */
export const MAX_IDLE_CHANGE_DELAY_MS = 30_000;
export const MAX_REQUESTS_PER_HOUR = 20;
/** Pauses between tries at filing a request. */
export const FILING_RETRIES_MS = [2000, 10_000, 60_000, 300_000, 1_800_000];
/** How long closing waits for a request that is being filed. */
export const FILING_GRACE_MS = 4000;
