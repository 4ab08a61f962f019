/** Claude Code keeps its history in the same file as its servers. */
export const MAX_CONFIG_BYTES = 64 * 1024 * 1024;
export const MAX_CONFIG_DEPTH = 200;
export const MAX_ENTRIES = 2000;
/** One entry as JSON, without white space. */
export const MAX_ENTRY_LENGTH = 64 * 1024;
export const MAX_ENTRY_FIELDS = 512;
export const MAX_ENV_FILE_BYTES = 1024 * 1024;
export const MAX_SEARCHED_FOLDERS = 500_000;
export const BACKUPS_KEPT = 20;
export const STATUSES_AT_ONCE = 8;
export const MAX_REPEATED_KEYS = 100;
/** Folders on one path whose names differ only in letter case. */
export const MAX_SPELLINGS = 16;
