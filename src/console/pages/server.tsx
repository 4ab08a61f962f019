import type { VNode } from 'preact';
import type { ApprovalSummary, Page, RequestSummary } from '../../client/api/types.js';
import { Revoke } from '../parts/forms.js';
import { Heading, Layout } from '../parts/layout.js';
import { Pager, Toolbar } from '../parts/listing.js';
import { ApprovalTable, EntryTable, RequestTable } from '../parts/tables.js';
import { serverPath, withQuery } from '../paths.js';
import type { ShownEntry, Viewer } from '../source.js';

interface Props {
  viewer: Viewer;
  server: string;
  query: { search?: string; cursor?: string };
  approvals: Page<ApprovalSummary>;
  requests: Page<RequestSummary>;
  history: Page<ShownEntry>;
}

export function ServerPage({ viewer, server, query, approvals, requests, history }: Props): VNode {
  const address = { path: serverPath(server), query };
  const more = (path: string, { next }: Page<unknown>): VNode | null =>
    next === null ? null : <a href={withQuery(path, { search: server })}>See all</a>;
  return (
    <Layout viewer={viewer} section="servers" title={server}>
      <Heading title={server} lead="What waits, what is approved now, and every decision so far." />
      <h2>Waiting for review {more('requests', requests)}</h2>
      <RequestTable ofOneServer rows={requests.items}>
        <p>Nothing waits. If a guard has just refused this server, reload in a moment.</p>
      </RequestTable>
      <h2>Approved now {more('approvals', approvals)}</h2>
      <ApprovalTable ofOneServer rows={approvals.items.filter(({ state }) => state === 'approved')}>
        <p>Nothing is approved.</p>
      </ApprovalTable>
      {approvals.items.length > 0 && <Revoke viewer={viewer} server={server} />}
      <h2>History</h2>
      <Toolbar {...address} searchFor="digest, signer or reason" />
      <EntryTable ofOneServer rows={history.items}>
        <p>{query.search ? 'No decision matches.' : 'Nobody has decided on this server yet.'}</p>
      </EntryTable>
      <Pager {...address} next={history.next} />
    </Layout>
  );
}
