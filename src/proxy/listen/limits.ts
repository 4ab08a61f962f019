/** Each session may be a server process. At the limit, the session that has been idle longest makes room. */
export const MAX_SESSIONS = 32;
/** A session with no open request or stream ends after this time. */
export const SESSION_IDLE_MS = 30 * 60_000;
/** Unanswered requests in one session, and messages in one batch. */
export const MAX_PENDING_REQUESTS = 1000;
export const MAX_CONNECTIONS = 2048;
/** Characters of messages that wait for a client to open a stream. Past it, the oldest are dropped. */
export const MAX_BACKLOG = 4 * 1024 * 1024;
/** A stream whose client has left this much unread is closed. */
export const MAX_UNREAD_BYTES = 128 * 1024 * 1024;
/** A comment on a quiet stream, so that nothing on the way times it out. */
export const KEEP_ALIVE_MS = 15_000;
export const MIN_TOKEN_LENGTH = 16;
/** Longer than clients keep an idle socket, so that none sends a call into one that is closing. */
export const IDLE_SOCKET_MS = 120_000;
