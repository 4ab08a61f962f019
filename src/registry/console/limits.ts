export const SESSION_SECONDS = 8 * 60 * 60;
/** The time that a person has at the identity provider. */
export const SIGN_IN_SECONDS = 10 * 60;
export const PROVIDER_TIMEOUT_SECONDS = 10;
export const MAX_PROVIDER_BYTES = 1024 * 1024;
/** From one address, to one replica. A whole office may share an address. */
export const SIGN_INS_PER_MINUTE = 600;
export const MAX_LOGIN_BYTES = 4096;
export const MAX_RETURN_PATH_LENGTH = 1024;
export const MAX_VIEWER_NAME_LENGTH = 200;

/** Anyone may file a snapshot, and comparing a larger one could hold up statuses for many seconds. */
export const MAX_COMPARED_BYTES = 8 * 1024 * 1024;

export const TOOL_INDEX_INTERVAL_MS = 30_000;
/** One step of the index ends after this many approvals, or this many bytes of their snapshots. */
export const APPROVALS_PER_INDEX_STEP = 100;
export const BYTES_PER_INDEX_STEP = 1024 * 1024;
/** The distinct names in one snapshot that are looked up among other servers' tools. */
export const MAX_NAMES_LOOKED_UP = 20_000;
export const ROWS_PER_STATEMENT = 1000;
