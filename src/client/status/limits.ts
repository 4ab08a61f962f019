/** One request for a status, a proof or policies. */
export const FETCH_TIMEOUT_MS = 5000;
export const SNAPSHOT_TIMEOUT_MS = 30_000;
/** How long a guard that holds a fresh status waits for a newer one before it goes on. */
export const CONFIRM_WAIT_MS = 2000;

/** A guard with no stream tries again after a random time in this range, and polls meanwhile. */
export const MIN_RETRY_MS = 250;
export const MAX_RETRY_MS = 4000;
/** A stream that has brought nothing after this long is backed by polling. */
export const MAX_STREAM_START_MS = 1000;
/** A pushed revocation applies at once. The rest of its status is checked after a random time in this range. */
export const MIN_PROOF_PAUSE_MS = 750;
export const MAX_PROOF_PAUSE_MS = 2000;

/** A replica may lag for a moment, so an answer that is behind is asked for again. */
export const BEHIND_ATTEMPTS = 3;
export const BEHIND_PAUSE_MS = 400;

/** How long `verify()` answers from memory without letting a pushed status in. */
export const MAX_UNYIELDING_MS = 20;
/** How long `verify()` relies on a polled status while the registry is reachable. */
export const MAX_UNCONFIRMED_MS = 1000;
/** How many servers `verify()` follows at once. Past that, the least recently opened is closed. */
export const MAX_FOLLOWED_SERVERS = 1024;

export const ENDED_SNAPSHOTS_KEPT = 4;
/** In observe mode. */
export const REVOKED_SNAPSHOTS_KEPT = 128;
/** An unwanted file younger than this may be wanted by a process that is ahead of this one. */
export const MIN_PRUNE_AGE_MS = 24 * 60 * 60 * 1000;
export const MAX_LISTINGS = 8;
export const MAX_EXPORT_BYTES = 64 * 1024 * 1024;
/** Room for the largest policy in base64. */
export const MAX_FORK_FILE_BYTES = 8 * 1024 * 1024;
