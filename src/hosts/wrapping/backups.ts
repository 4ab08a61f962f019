// Backups hold secrets, so they are kept in the user's home: beside a project's file they would be committed.
import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import type { Home } from '../../client/home.js';
import { writePrivateFile } from '../../client/private-file.js';
import { UsageError } from '../../trust/errors.js';
import { readWithBom } from '../config/config.js';
import { replaceFile } from '../config/replace-file.js';
import { BACKUPS_KEPT } from '../limits.js';

export type Action = 'wrap' | 'unwrap';

/** The earlier texts of one file. Each is named after the text that replaced it. */
export class Backups {
  readonly #folder: string;

  constructor(
    home: Home,
    private readonly path: string,
  ) {
    const real = existsSync(path) ? realpathSync(path) : path;
    this.#folder = join(home.folder, 'backups', `${hashOf(real)}-${basename(real)}`);
  }

  /** The text from which one or more runs of `wrap` made this one. */
  before(text: string): string | undefined {
    const seen = new Set<string>();
    let earliest: string | undefined;
    for (
      let file = this.#fileFor('wrap', text);
      existsSync(file) && !seen.has(file);
      file = this.#fileFor('wrap', earliest)
    ) {
      seen.add(file);
      earliest = readWithBom(file);
    }
    return earliest;
  }

  /** Newest first. */
  all(): string[] {
    return this.#files('wrap').map(readWithBom);
  }

  /** Saves `before`, then puts `after` in the file's place in one step. Returns the backup's path. */
  replace(action: Action, before: string, after: string): string {
    const backup = this.#fileFor(action, after);
    // A rename would replace a file that its owner made read-only.
    accessSync(this.path, constants.W_OK);
    // Two texts can lead to the same one, as when a launcher is repaired. The older is still worth keeping.
    if (existsSync(backup)) renameSync(backup, backup + hashOf(readWithBom(backup)));
    writePrivateFile(backup, before);
    if (readWithBom(this.path) !== before)
      throw new UsageError(
        'It changed in the meantime, so it was left alone. Close its host, and try again.',
      );
    replaceFile(this.path, after);
    for (const old of this.#files(action).slice(BACKUPS_KEPT)) rmSync(old, { force: true });
    return backup;
  }

  #fileFor(action: Action, after: string): string {
    return join(this.#folder, `before-${action}-${hashOf(after)}`);
  }

  #files(action: Action): string[] {
    return (existsSync(this.#folder) ? readdirSync(this.#folder) : [])
      .filter((name) => new RegExp(`^before-${action}-[\\da-f]+$`).test(name))
      .map((name) => join(this.#folder, name))
      .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  }
}

function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
