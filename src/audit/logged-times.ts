// No leaf holds the time of its entry. A wrong clock is no forgery, but a time that was moved looks the same.
import { isoTime } from '../time/text.js';
import { CLOCK_SKEW_MS } from '../trust/limits.js';
import { MAX_TIME_NOTES, USUAL_LOGGING_DELAY_MS } from './limits.js';
import type { Step } from './step.js';

export class LoggedTimes {
  #last = 0;
  #doubts = 0;

  /** What the reader should know of this entry's time, if anything. */
  noteOn(step: Step, name: string): string | undefined {
    const doubt = this.#doubtOf(step);
    if (!doubt || ++this.#doubts > MAX_TIME_NOTES + 1) return undefined;
    return this.#doubts > MAX_TIME_NOTES
      ? `From entry ${name} on, more entries have such times.`
      : `Entry ${name} ${doubt}, or a time was changed: go by the signed times there.`;
  }

  #doubtOf(step: Step): string | undefined {
    const time = step.loggedAt.getTime();
    const decision = 'decision' in step ? step.decision : undefined;
    // An approval that is carried into a new log keeps its first time.
    if (decision?.kind !== 'approval' || decision.checkpoint.origin === step.policy.log.origin) {
      const runsBackwards = time < this.#last - CLOCK_SKEW_MS;
      this.#last = time;
      if (runsBackwards)
        return "is dated before the entry that it follows. The registry's clock was set back";
    }
    if (!decision || Math.abs(time - Date.parse(decision.signedAt)) <= USUAL_LOGGING_DELAY_MS)
      return undefined;
    return `is dated ${isoTime(time)}, and was signed at ${decision.signedAt}. It was submitted late, a clock was wrong`;
  }
}
