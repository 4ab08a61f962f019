export const MAX_KEY_FILE_BYTES = 16 * 1024;
export const MIN_PASSPHRASE_LENGTH = 12;
/** scrypt's N for new keys: with r = 8, each guess costs 128 MiB. */
export const KEY_COST = 2 ** 17;
/** The most that a key file may ask for: 1 GiB. */
export const MAX_KEY_COST = 2 ** 20;
/** A policy as people edit it, and a proposal with the policies before it. */
export const MAX_POLICY_FILE_BYTES = 4 * 1024 * 1024;
export const MAX_PROPOSAL_BYTES = 64 * 1024 * 1024;
export const MAX_BUNDLE_FILE_BYTES = 4 * 1024 * 1024;
export const FULCIO_TIMEOUT_MS = 15_000;
export const MIN_DIGEST_PREFIX = 6;
export const MAX_POLICY_EDITS = 2000;
