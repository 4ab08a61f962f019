export const DEFAULT_TIMEOUT_MS = 30_000;
/** A JSON answer, or one event of a stream: room for the largest status in base64. */
export const MAX_ANSWER_BYTES = 48 * 1024 * 1024;
export const MAX_ERROR_BYTES = 16 * 1024;
export const HEARTBEAT_MS = 15_000;
/** A stream that misses two heartbeats is broken. */
export const MAX_SILENCE_MS = 2.5 * HEARTBEAT_MS;
/** The first event is sent at once. A network that holds it back buffers streams, and the caller must poll. */
export const FIRST_EVENT_MS = 10_000;
export const MAX_PAGE_ITEMS = 1000;
export const MAX_PAGES = 10_000;
