import t from 'tap';
import { toolvouch } from '../support/cli.js';
import { workstation } from '../support/editors.js';

t.test("nobody's text is a command to the CI runner that reads the output", async (t) => {
  const station = workstation(t);
  const names = ['::stop-commands::x', '##[error]x', '##vso[task.complete]x'];
  station.write('project/.mcp.json', {
    mcpServers: Object.fromEntries(
      names.flatMap((name) => [
        [name, { command: 's' }],
        [`${name}!`, {}],
      ]),
    ),
  });
  const scan = (...flags) => toolvouch(['scan', '.', ...flags], { cwd: station.project, env: station.env });
  const [text, json] = [await scan(), await scan('--json')];
  t.match(text.stdout, '##vso<U+005B>task.complete]x');
  for (const { stdout, stderr } of [text, json]) t.notMatch(stdout + stderr, /##(?:vso)?\[|^\s*::/m);
  t.same(
    JSON.parse(json.stdout)
      .slice(0, 3)
      .map(({ name }) => name),
    names,
  );
});
