import type { VNode } from 'preact';
import type { ApprovalSummary, Page } from '../../client/api/types.js';
import { Heading, Layout } from '../parts/layout.js';
import { Pager, Toolbar } from '../parts/listing.js';
import { ApprovalTable } from '../parts/tables.js';
import type { Viewer } from '../source.js';

export const APPROVAL_VIEWS = ['approved', 'expiring', 'partial'] as const;

const VIEWS = {
  approved: { tab: 'Approved now', lead: 'What agents may use now.', none: 'Nothing is approved.' },
  expiring: {
    tab: 'Expiring soon',
    lead: 'Agents are refused once an approval expires. Run "toolvouch renew" to sign these again.',
    none: 'Nothing expires in the next 14 days.',
  },
  partial: {
    tab: 'Short of quorum',
    lead: 'These allow nothing until enough approvers have signed the same terms.',
    none: 'No approval waits for another signature.',
  },
};

interface Props {
  viewer: Viewer;
  query: { view: (typeof APPROVAL_VIEWS)[number]; search?: string; cursor?: string };
  approvals: Page<ApprovalSummary>;
}

export function ApprovalsPage({ viewer, query, approvals }: Props): VNode {
  const address = { path: 'approvals', query };
  const { lead, none } = VIEWS[query.view];
  const options = APPROVAL_VIEWS.map((view): [string, string] => [VIEWS[view].tab, view]);
  return (
    <Layout viewer={viewer} section="approvals" title="Approvals">
      <Heading title="Approvals" lead={lead} />
      <Toolbar {...address} searchFor="server" tabs={{ parameter: 'view', options }} />
      <ApprovalTable rows={approvals.items}>
        <p>{query.search ? 'No approval matches.' : none}</p>
      </ApprovalTable>
      <Pager {...address} next={approvals.next} />
    </Layout>
  );
}
