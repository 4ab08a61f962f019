const MAX_WARM_UP_MS = 1500;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median milliseconds of each step. They take turns in short rounds, so that noise falls on all alike. */
export async function sideBySide<Name extends string>(
  steps: Record<Name, () => unknown>,
  { warmUp, rounds, perRound }: { warmUp: number; rounds: number; perRound: number },
): Promise<Record<Name, number>> {
  const runs = Object.entries<() => unknown>(steps).map(([name, step]) => ({
    name,
    step,
    times: [] as number[],
  }));
  for (const { step } of runs) {
    const deadline = performance.now() + MAX_WARM_UP_MS;
    for (let count = 0; count < warmUp && performance.now() < deadline; count++) await step();
  }
  for (let round = 0; round < rounds; round++) {
    for (const { step, times } of runs) {
      for (let count = 0; count < perRound; count++) {
        const started = performance.now();
        await step();
        times.push(performance.now() - started);
      }
    }
  }
  return Object.fromEntries(runs.map(({ name, times }) => [name, median(times)])) as Record<Name, number>;
}

/** A Markdown table. */
export function printTable(heading: string[], rows: (string | number)[][]): void {
  const cells = [heading, ...rows].map((row) =>
    row.map((cell) => (typeof cell === 'number' ? cell.toFixed(cell < 100 ? 2 : 0) : cell)),
  );
  const widths = heading.map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  const lines = [cells[0], widths.map((width) => '-'.repeat(width)), ...cells.slice(1)];
  console.log(
    `${lines.map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`).join('\n')}\n`,
  );
}

/** Stands in for a test, where the helpers in test/support want one to clean up after. */
export function lifetime(): { teardown(step: () => unknown): void; end(): Promise<void> } {
  const steps: (() => unknown)[] = [];
  return {
    teardown: (step) => void steps.unshift(step),
    async end() {
      for (const step of steps.splice(0)) await step();
    },
  };
}
