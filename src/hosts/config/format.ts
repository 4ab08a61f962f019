import type { JsonObject } from '../../snapshot/json.js';

/** The new value of the entry at a path of keys. */
export interface Replacement {
  path: readonly string[];
  value: JsonObject;
}

/** A syntax of config files. Its errors give a line, and never quote one: it may hold a secret. */
export interface ConfigFormat {
  /** `repeated` holds the path of each key that an object has twice. */
  parse(text: string): { value: unknown; repeated: string[][] };
  /** Changes only what differs, and keeps every comment. */
  replace(text: string, replacements: readonly Replacement[]): string;
}
