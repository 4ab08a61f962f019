/** Rows travel in batches of about this size. One large row makes a larger batch. */
export const BATCH_BYTES = 1024 * 1024;
/** Both databases bound the parameters of one query. */
export const BATCH_VALUES = 10_000;
/** A batch with the largest snapshot, in base64, and room to spare. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;
/** scrypt's N. With r = 8, each guess at the passphrase costs 128 MiB. It is part of the file's format. */
export const BACKUP_COST = 2 ** 17;
