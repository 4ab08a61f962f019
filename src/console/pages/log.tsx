import type { VNode } from 'preact';
import type { EntryKind, Page } from '../../client/api/types.js';
import type { Checkpoint } from '../../log/checkpoint.js';
import { Heading, Layout } from '../parts/layout.js';
import { Pager, Toolbar } from '../parts/listing.js';
import { EntryTable } from '../parts/tables.js';
import { Text } from '../parts/text.js';
import type { ShownEntry, Viewer } from '../source.js';

interface Props {
  viewer: Viewer;
  query: { kind?: EntryKind; search?: string; cursor?: string };
  history: Page<ShownEntry>;
  checkpoint: Checkpoint;
}

const TABS: [string, EntryKind | undefined][] = [
  ['All', undefined],
  ['Approvals', 'approval'],
  ['Rejections', 'rejection'],
  ['Revocations', 'revocation'],
  ['Policies', 'policy'],
];

export function LogPage({ viewer, query, history, checkpoint }: Props): VNode {
  const address = { path: 'log', query };
  const facts = {
    Entries: checkpoint.size.toLocaleString('en'),
    Log: checkpoint.origin,
    'Root hash': checkpoint.root,
  };
  return (
    <Layout viewer={viewer} section="log" title="Log">
      <Heading
        title="Log"
        lead='Every signed policy and decision, newest first. "toolvouch audit" proves it complete.'
      />
      <dl class="card checkpoint">
        {Object.entries(facts).map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd class="digest">
              <Text value={value} />
            </dd>
          </div>
        ))}
      </dl>
      <Toolbar
        {...address}
        searchFor="server, signer or reason"
        tabs={{ parameter: 'kind', options: TABS }}
      />
      <EntryTable rows={history.items}>
        <p>No entry matches.</p>
      </EntryTable>
      <Pager {...address} next={history.next} />
    </Layout>
  );
}
