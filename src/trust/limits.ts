import { DAY_MS, DAY_SECONDS, MINUTE_MS } from '../time/units.js';

/** How far ahead of this clock a signed time may be. An expiry gets no such grace. */
export const CLOCK_SKEW_MS = 5 * MINUTE_MS;
export const EXPIRY_WARNING_MS = 14 * DAY_MS;

export const DEFAULT_APPROVAL_SECONDS = 90 * DAY_SECONDS;
export const DEFAULT_POLICY_SECONDS = 365 * DAY_SECONDS;
export const DEFAULT_STATUS_SECONDS = DAY_SECONDS;
export const DEFAULT_EXPORTED_STATUS_SECONDS = 7 * DAY_SECONDS;
export const MAX_DURATION_SECONDS = 3660 * DAY_SECONDS;

export const MAX_DECISION_BYTES = 1024 * 1024;
export const MAX_POLICY_BYTES = 4 * 1024 * 1024;
export const MAX_STATUS_BYTES = 32 * 1024 * 1024;
/** For a status's approvals and revocations. The rest leaves room for the largest policy. */
export const STATUS_ROOM_BYTES = 24 * 1024 * 1024;
export const MAX_TRUST_FILE_BYTES = 1024 * 1024;
export const MAX_STATEMENT_DEPTH = 32;

export const MAX_REASON_LENGTH = 4096;
export const MAX_TICKET_LENGTH = 512;
export const MAX_PEM_LENGTH = 16 * 1024;
export const MIN_RSA_BITS = 2048;
export const MAX_PARSED_KEYS = 4096;
export const MAX_ROOT_KEYS = 16;
export const MAX_APPROVERS = 1000;
export const MAX_KEYS_PER_APPROVER = 16;
export const MAX_RULES = 10_000;
export const MAX_PROOF_HASHES = 64;
/** In one bundle, those of other logs included. */
export const MAX_LOG_ENTRIES = 32;
export const MAX_STATUS_APPROVALS = 2000;
/** How many ended approvals a status keeps, so that a refusal can say why. */
export const ENDED_APPROVALS_SERVED = 8;
export const MAX_REPORTS_PER_COMMITMENT = 10_000;

/** The longest that a registry serves one signed status. */
export const STATUS_RENEWAL_MS = 5 * MINUTE_MS;
