import { copyJson, nestsDeeperThan, sameJson, type Json, type JsonObject } from '../snapshot/json.js';
import { ConnectionError } from './connection.js';
import { isRepeatable } from './decoder.js';
import { MAX_MESSAGE_DEPTH } from './limits.js';

/** Remembers what one answer was read as, so that an unchanged answer is not canonicalised again. */
export class Repeat<T> {
  private last: { part: Json; reading: T } | undefined;

  /** `part` is the part of `result` that `read` looks at. */
  read(result: JsonObject, part: Json, read: () => T): T {
    const { last } = this;
    if (last && (last.part === part || sameJson(last.part, part))) return last.reading;
    if (nestsDeeperThan(part, MAX_MESSAGE_DEPTH)) {
      throw new ConnectionError('invalid', `A message nests more than ${MAX_MESSAGE_DEPTH} deep.`);
    }
    const reading = read();
    // A server in this process may change an object that it has already sent, so only a copy can be trusted.
    this.last = { part: isRepeatable(result) ? part : copyJson(part), reading };
    return reading;
  }
}
