import { stringify } from 'csv-stringify/sync';
import { clip } from '../../snapshot/diff/names.js';
import { reveal } from '../../snapshot/hidden.js';
import { cellTimeText } from '../../time/text.js';
import { MAX_CELL_LENGTH } from '../limits.js';
import type { Step } from '../step.js';
import type { RecordEvent } from './events.js';
import { chosenTerms, ENDINGS, gapText, OBSERVE_TEXT, outcomeText, policyText } from './words.js';

const COLUMNS = [
  ...[
    'type',
    'time_utc',
    'until_utc',
    'server',
    'digest',
    'approver',
    'requester',
    'reason',
    'ticket',
    'terms',
  ],
  ...[
    'agent',
    'host',
    'item',
    'outcome',
    'count',
    'detail',
    'source',
    'signed_utc',
    'policy',
    'entry',
    'log',
  ],
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], string | number | null>>;

// A spreadsheet set to split at semicolons ignores these quotes, so a cell may also begin after one, or on a new line.
const FORMULA = /(?<=^|[;\t\n])(?=[ "]*[=+\-@＝＋－＠])/g;
// It would become a number or a date, and lose its spelling: 007, 1E5, 3-4, DEC-12.
const CONVERTED =
  /^(?![1-9]\d{0,10}$)(?:[ $(.]*\d[\d .,:/e%()+-]*|(?:\d+[ /-])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ /-]?\d*)$/i;

export async function* csvText(events: AsyncIterable<RecordEvent>): AsyncGenerator<string> {
  // Without the mark, Excel does not read UTF-8.
  yield `\uFEFF${line([...COLUMNS])}`;
  for await (const event of events) {
    const row = rowOf(event);
    yield line(COLUMNS.map((column) => (column.endsWith('_utc') ? row[column] : inert(row[column]))));
  }
}

function line(cells: unknown[]): string {
  return stringify([cells], { record_delimiter: 'windows', quoted_match: /[\n;\t]/ });
}

function inert(value: Row[keyof Row]): Row[keyof Row] {
  if (typeof value !== 'string') return value;
  const text = reveal(clip(value, MAX_CELL_LENGTH).replaceAll('\r\n', '\n'));
  return clip(
    /\d/.test(text) && CONVERTED.test(text) ? `'${text}` : text.replace(FORMULA, "'"),
    MAX_CELL_LENGTH,
  );
}

function rowOf(event: RecordEvent): Row {
  switch (event.type) {
    case 'approved': {
      const { server, digest, approvers, needed, terms, from, until, ending, policyVersion } = event.period;
      return {
        ...{ type: 'approved', time_utc: cellTimeText(from), until_utc: cellTimeText(until), server, digest },
        ...{
          approver: approvers.join(', '),
          terms: chosenTerms(terms),
          policy: policyVersion,
          source: 'signed',
        },
        detail: `${approvers.length} of the ${needed} needed; then: ${ENDINGS[ending]}`,
      };
    }
    case 'policy':
      return {
        ...logged(event.step),
        signed_utc: cellTimeText(event.step.policy.signedAt),
        detail: policyText(event.step),
      };
    case 'decision': {
      const { decision, approver } = event.step;
      const { server, digest, reason, ticket, signedAt } = decision;
      return {
        ...logged(event.step),
        ...{
          server,
          digest,
          approver,
          requester: event.requester,
          reason,
          ticket,
          signed_utc: cellTimeText(signedAt),
        },
        ...(digest === null && { detail: 'Every digest of the server' }),
        ...(decision.kind === 'approval' && {
          until_utc: cellTimeText(decision.expiresAt),
          terms: chosenTerms(decision.terms),
        }),
      };
    }
    case 'use': {
      const { server, agent, host } = event.report;
      const { item, digest, count, firstAt, lastAt } = event.use;
      return {
        ...logged(event.step),
        ...{
          type: 'use',
          time_utc: cellTimeText(firstAt),
          until_utc: cellTimeText(lastAt),
          source: "agent's own claim",
        },
        ...{ server, digest, agent, host, item, outcome: outcomeText(event.use), count, policy: null },
      };
    }
    case 'observe': {
      const { servers, from, until, policyVersion } = event.period;
      const period = { time_utc: cellTimeText(from), until_utc: cellTimeText(until) };
      return {
        type: 'observe',
        ...period,
        server: servers,
        policy: policyVersion,
        detail: OBSERVE_TEXT,
        source: 'signed',
      };
    }
    case 'gap': {
      const { server, agent, from, to } = event.gap;
      const period = { time_utc: cellTimeText(from), until_utc: cellTimeText(to) };
      return { type: 'gap', ...period, server, agent, detail: gapText(event.gap), source: 'derived' };
    }
  }
}

function logged({ kind, loggedAt, index, policy }: Step): Row {
  const place = { policy: policy.version, entry: index, log: policy.log.origin };
  return { type: kind, time_utc: cellTimeText(loggedAt), source: 'signed', ...place };
}
