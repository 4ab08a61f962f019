import type { ComponentChildren, VNode } from 'preact';
import type { ApprovalSummary, EntryKind, RequestSummary } from '../../client/api/types.js';
import { counted } from '../../snapshot/diff/names.js';
import { timeText } from '../../time/text.js';
import { EXPIRY_WARNING_MS } from '../../trust/limits.js';
import { reviewPath } from '../paths.js';
import type { ShownEntry } from '../source.js';
import { Table } from './listing.js';
import { Text } from './text.js';
import { Ago, Badge, DigestLink, Quorum, ServerLink, shortDigest, TermsLine, type Tone } from './values.js';

interface Props<Row> {
  rows: Row[];
  /** On a server's own page its name is left out. */
  ofOneServer?: boolean;
  children: ComponentChildren;
}

const ENTRY_TONES: Partial<Record<EntryKind, Tone>> = {
  policy: 'info',
  approval: 'good',
  revocation: 'bad',
};

export function Origin({ source }: Pick<RequestSummary, 'source'>): VNode {
  return source === 'guard' ? (
    <Badge tone="warn">Seen by a guard</Badge>
  ) : (
    <Badge tone="plain">Captured</Badge>
  );
}

export function Expiry({ expiresAt }: Pick<ApprovalSummary, 'expiresAt'>): VNode {
  const time = <Ago time={expiresAt} />;
  return Date.parse(expiresAt) < Date.now() + EXPIRY_WARNING_MS ? <Badge tone="warn">{time}</Badge> : time;
}

export function RequestTable(props: Props<RequestSummary>): VNode {
  return (
    <Table
      rows={props.rows}
      columns={{
        Request: (row) => (
          <a class="name" href={reviewPath(row)}>
            <Text value={props.ofOneServer ? 'Review' : row.server} />{' '}
            <span class="digest">
              <Text value={shortDigest(row.digest)} />
            </span>
          </a>
        ),
        Origin,
        'Filed by': ({ requester }) => <Text value={requester} />,
        Seen: ({ count }) => <span class="count">{counted(count, 'time')}</span>,
        First: ({ firstSeenAt }) => <Ago time={firstSeenAt} />,
        Last: ({ lastSeenAt }) => <Ago time={lastSeenAt} />,
        Quorum: ({ approvers, quorum }) =>
          quorum === null ? <span class="muted">No rule</span> : <Quorum {...{ approvers, quorum }} />,
      }}
    >
      {props.children}
    </Table>
  );
}

export function ApprovalTable({ rows, ofOneServer, children }: Props<ApprovalSummary>): VNode {
  return (
    <Table
      rows={rows}
      columns={{
        Server: !ofOneServer && ServerLink,
        Digest: DigestLink,
        Approvers: Quorum,
        Terms: TermsLine,
        Signed: ({ signedAt }) => <Ago time={signedAt} />,
        Expires: Expiry,
      }}
    >
      {children}
    </Table>
  );
}

export function EntryTable({ rows, ofOneServer, children }: Props<ShownEntry>): VNode {
  return (
    <Table
      rows={rows}
      columns={{
        Entry: ({ index }) => <span class="digest muted">{index}</span>,
        Kind: ({ kind }) => (
          <Badge tone={ENTRY_TONES[kind] ?? 'plain'}>
            {kind.replace(/^./, (first) => first.toUpperCase())}
          </Badge>
        ),
        Server: !ofOneServer && (({ server }) => server !== null && <ServerLink server={server} />),
        Digest: ({ server, digest }) =>
          server !== null && (digest === null ? 'Every digest' : <DigestLink {...{ server, digest }} />),
        Signer: ({ signer }) => <Text value={signer} />,
        Reason: ({ reason }) => <Text value={reason} />,
        Proof:
          rows.some(({ unverified }) => unverified) &&
          (({ unverified }) => (unverified ? <Badge tone="warn">Not verified</Badge> : 'Verified')),
        Logged: ({ loggedAt }) => <time dateTime={loggedAt}>{timeText(loggedAt)}</time>,
      }}
    >
      {children}
    </Table>
  );
}
