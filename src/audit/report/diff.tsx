import type { VNode } from 'preact';
import { LABELS } from '../../snapshot/diff/labels/label.js';
import type { Change, Row, SnapshotDiff } from '../../snapshot/diff/model.js';
import {
  countsLine,
  editName,
  idName,
  someOf,
  subjectName,
  UNCAPTURED_BECAUSE,
} from '../../snapshot/diff/names.js';
import { markedSpans } from '../../snapshot/diff/rows.js';
import { MAX_DIFF_ROWS } from '../limits.js';
import { Text } from './parts.js';

const SIGNS = { '+': 'added', '-': 'removed', ' ': 'same' };

export function Diff({ diff }: { diff: SnapshotDiff }): VNode {
  const lines = diff.changes.flatMap(linesOf);
  return (
    <>
      <p>
        {countsLine(diff)}.{' '}
        {diff.launch !== null && (
          <>
            Launch:{' '}
            <code>
              <Text value={diff.launch} />
            </code>
          </>
        )}
      </p>
      {diff.findings.map(({ kind, ids }) => (
        <p class="warning">
          {LABELS[kind].title}: <Text value={someOf(ids.map(idName))} />
        </p>
      ))}
      {diff.uncaptured.map(({ id, cause }) => (
        <p>
          Not captured, and so excluded: <Text value={idName(id)} /> ({UNCAPTURED_BECAUSE[cause]}).
        </p>
      ))}
      {lines.slice(0, MAX_DIFF_ROWS)}
      {lines.length > MAX_DIFF_ROWS && (
        <p class="warning">
          {lines.length - MAX_DIFF_ROWS} more lines are not shown here. <code>toolvouch diff</code> prints
          them.
        </p>
      )}
    </>
  );
}

function linesOf({ type, subjects, edits }: Change): VNode[] {
  return [
    <h4>
      <Text value={subjects.map(subjectName).join(', ')} /> <span class="muted">{type}</span>
    </h4>,
    ...edits.flatMap((edit) => [
      <p class="field">
        <Text value={editName(edit)} />
      </p>,
      ...edit.rows.map((row) => <Line {...{ row }} />),
    ]),
  ];
}

/** The sign and the marks carry the meaning on paper without colour. */
function Line({ row }: { row: Row }): VNode {
  const { sign, depth, key } = row;
  return (
    <div class={`row ${SIGNS[sign]}`}>
      {`${sign} ${'  '.repeat(depth)}`}
      {key !== undefined && <Text value={`${key}: `} />}
      {markedSpans(row).map(({ text, mark: Mark }) =>
        Mark ? (
          <Mark>
            <Text value={text} />
          </Mark>
        ) : (
          <Text value={text} />
        ),
      )}
    </div>
  );
}
