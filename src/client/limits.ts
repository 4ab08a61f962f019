/** A token, or the place of a registry. */
export const MAX_SETTING_BYTES = 16 * 1024;
