import type { ComponentChildren, VNode } from 'preact';
import { MAX_REASON_LENGTH } from '../../trust/limits.js';
import type { Viewer } from '../source.js';
import { FormToken } from './layout.js';
import { Command } from './values.js';

interface FormProps {
  viewer: Viewer;
  action: string;
  fields: Record<string, string | undefined>;
  children: ComponentChildren;
}

export function DecisionForm({ viewer, action, fields, children }: FormProps): VNode {
  return (
    <form class="decision" method="post" action={action}>
      <FormToken viewer={viewer} />
      {Object.entries(fields).map(
        ([name, value]) => value && <input type="hidden" name={name} value={value} />,
      )}
      {children}
    </form>
  );
}

export function ReasonField({ label, value }: { label: string; value?: string }): VNode {
  return (
    <label class="field grow">
      {label}
      <input type="text" name="reason" value={value} required maxLength={MAX_REASON_LENGTH} />
    </label>
  );
}

/** A form on the reviewer's machine, and the command on the registry. With no digest it ends them all. */
export function Revoke({
  viewer,
  server,
  digest,
}: {
  viewer: Viewer;
  server: string;
  digest?: string;
}): VNode | null {
  if (viewer.role === 'auditor') return null;
  return (
    <details class="card revoke">
      <summary>
        {digest === undefined ? 'Revoke every approval of this server' : 'Revoke this digest'}
      </summary>
      <p class="muted">Connected agents stop at once. Only a new approval undoes a revocation.</p>
      {viewer.formToken === undefined ? (
        <Command line={`toolvouch revoke ${[server, digest].join(' ').trim()} --reason TEXT`} />
      ) : (
        <DecisionForm viewer={viewer} action="revoke" fields={{ server, digest }}>
          <div class="fields">
            <ReasonField label="Reason for revoking" />
            <button class="danger">Revoke</button>
          </div>
        </DecisionForm>
      )}
    </details>
  );
}
