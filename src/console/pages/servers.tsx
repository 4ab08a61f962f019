import type { VNode } from 'preact';
import type { Page, ServerSummary } from '../../client/api/types.js';
import { counted } from '../../snapshot/diff/names.js';
import { Heading, Layout } from '../parts/layout.js';
import { Pager, Table, Toolbar } from '../parts/listing.js';
import { Badge, ServerLink } from '../parts/values.js';
import type { Viewer } from '../source.js';

interface Props {
  viewer: Viewer;
  query: { search?: string; cursor?: string };
  servers: Page<ServerSummary>;
}

export function ServersPage({ viewer, query, servers }: Props): VNode {
  const address = { path: 'servers', query };
  return (
    <Layout viewer={viewer} section="servers" title="Servers">
      <Heading title="Servers" lead="Every server that was ever filed or decided on." />
      <Toolbar {...address} searchFor="name" />
      <Table
        rows={servers.items}
        columns={{
          Server: ServerLink,
          Approved: ({ approved }) =>
            approved > 0 ? (
              <Badge tone="good">{counted(approved, 'digest')}</Badge>
            ) : (
              <span class="muted">Nothing</span>
            ),
          Waiting: ({ pending }) =>
            pending > 0 ? (
              <Badge tone="warn">{counted(pending, 'request')}</Badge>
            ) : (
              <span class="muted">Nothing</span>
            ),
        }}
      >
        <p>{query.search ? 'No server matches.' : 'No server was filed yet.'}</p>
      </Table>
      <Pager {...address} next={servers.next} />
    </Layout>
  );
}
