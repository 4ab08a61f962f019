import type { VNode } from 'preact';
import { LABELS, type Label } from '../../snapshot/diff/labels/label.js';
import type { Change, Edit, Row } from '../../snapshot/diff/model.js';
import { counted, editName, groupName, idName, subjectName } from '../../snapshot/diff/names.js';
import { foldRows, markedSpans } from '../../snapshot/diff/rows.js';
import { Text } from '../parts/text.js';
import { Badge } from '../parts/values.js';

const TYPES = {
  added: <Badge tone="good">Added</Badge>,
  changed: <Badge tone="info">Changed</Badge>,
  removed: <Badge tone="bad">Removed</Badge>,
};
const SIGNS = { '+': 'plus', '-': 'minus', ' ': 'same' };
const NAMES_IN_VIEW = 40;

export function ChangeCard({ change }: { change: Change }): VNode {
  const { type, subjects, labels, edits } = change;
  const only = subjects.length === 1 ? subjects[0] : undefined;
  const names = (
    <ul class="subjects">
      {subjects.map((subject) => (
        <li>
          <Text value={subjectName(subject)} />
        </li>
      ))}
    </ul>
  );
  return (
    <section class="card change">
      <header>
        {TYPES[type]}
        <h3>
          {only ? (
            <code>
              <Text value={idName(only.id)} />
            </code>
          ) : (
            groupName(change)
          )}
        </h3>
        <span class="muted">{only ? only.note : edits.length > 0 && 'The same in each'}</span>
      </header>
      {subjects.length > NAMES_IN_VIEW ? (
        <details class="fold">
          <summary>Their names</summary>
          {names}
        </details>
      ) : (
        !only && names
      )}
      {labels.map(LabelNote)}
      {edits.map(EditRows)}
    </section>
  );
}

function EditRows(edit: Edit): VNode {
  return (
    <div class="edit">
      <div class="path">
        <Text value={editName(edit)} />
      </div>
      {foldRows(edit.rows).map(({ folded, rows }) =>
        folded ? (
          <details class="fold">
            <summary>{counted(rows.length, 'unchanged line')}</summary>
            {rows.map(RowLine)}
          </details>
        ) : (
          rows.map(RowLine)
        ),
      )}
      {edit.labels.map(LabelNote)}
    </div>
  );
}

function RowLine(row: Row): VNode {
  const { sign, depth, key, form } = row;
  return (
    <div class={`row ${SIGNS[sign]}`}>
      <span class="sign">{sign === '-' ? '−' : sign}</span>
      <span class={`${form} depth${depth}`}>
        {key !== undefined && (
          <span class="key">
            <Text value={key} />:{' '}
          </span>
        )}
        {markedSpans(row).map(({ text, mark: Mark }) =>
          Mark ? (
            <Mark>
              <Text value={text} />
            </Mark>
          ) : (
            <Text value={text} />
          ),
        )}
      </span>
    </div>
  );
}

function LabelNote({ kind, evidence }: Label): VNode {
  const { title, grave } = LABELS[kind];
  return (
    <p class={`label ${grave ? 'bad' : 'warn'}`}>
      <strong>{title}</strong>
      {evidence.map((quotation) => (
        <code>
          <Text value={quotation} />
        </code>
      ))}
    </p>
  );
}
