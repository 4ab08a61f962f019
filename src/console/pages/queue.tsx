import type { VNode } from 'preact';
import type { Page, RequestState, RequestSummary } from '../../client/api/types.js';
import { Heading, Layout } from '../parts/layout.js';
import { Pager, Toolbar } from '../parts/listing.js';
import { RequestTable } from '../parts/tables.js';
import { Command } from '../parts/values.js';
import type { Viewer } from '../source.js';

interface Props {
  viewer: Viewer;
  query: { state: RequestState; search?: string; cursor?: string };
  requests: Page<RequestSummary>;
}

const TABS: [string, RequestState][] = [
  ['Waiting', 'pending'],
  ['Approved', 'approved'],
  ['Rejected', 'rejected'],
];

export function QueuePage({ viewer, query, requests }: Props): VNode {
  const address = { path: 'requests', query };
  const isWaiting = query.state === 'pending';
  return (
    <Layout viewer={viewer} section="requests" title="Queue">
      <Heading
        title="Queue"
        lead="A request is an unverified claim. It allows nothing until an approver signs it."
      >
        {viewer.formToken !== undefined && isWaiting && requests.items.length > 0 && (
          <a class="button primary" href="next">
            Start reviewing
          </a>
        )}
      </Heading>
      <Toolbar {...address} searchFor="server or requester" tabs={{ parameter: 'state', options: TABS }} />
      <RequestTable rows={requests.items}>
        {isWaiting && !query.search ? (
          <>
            <h2>Nothing waits for review</h2>
            <p>A guard files a request when a server changes. To file one yourself:</p>
            <Command line="toolvouch capture SERVER -- COMMAND" />
          </>
        ) : (
          <p>No request matches.</p>
        )}
      </RequestTable>
      <Pager {...address} next={requests.next} />
    </Layout>
  );
}
