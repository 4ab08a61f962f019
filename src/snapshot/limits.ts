/** What a registry with 512 MB of memory can take. */
export const MAX_SNAPSHOT_BYTES = 16 * 1024 * 1024;
export const MAX_ITEMS = 20_000;
/** Nesting inside one item. Real schemas stay under 30. */
export const MAX_ITEM_DEPTH = 128;
export const MAX_NAME_LENGTH = 2048;
export const MAX_TEMPLATES_PER_PROMPT = 256;
export const MAX_LAUNCH_WORDS = 1024;
export const MAX_LAUNCH_WORD_LENGTH = 32 * 1024;
