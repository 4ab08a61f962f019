import { setTimeout as pause } from 'node:timers/promises';
import { fromJsonSchema } from '@modelcontextprotocol/server';
import { AUDIO, embedded, form, IMAGE, objectOf, said, sampling, strings, text } from './samples.js';

const NO_ARGUMENTS = fromJsonSchema({ type: 'object' });
const choices = ['first', 'second', 'third'];
const titled = choices.map((choice) => ({ const: choice, title: `The ${choice}` }));

const DEFAULTS = {
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
};
const ENUMS = {
  untitledSingle: { type: 'string', enum: choices },
  titledSingle: { type: 'string', oneOf: titled },
  legacyEnum: { type: 'string', enum: choices, enumNames: titled.map(({ title }) => title) },
  untitledMulti: { type: 'array', items: { type: 'string', enum: choices } },
  titledMulti: { type: 'array', items: { anyOf: titled } },
};
const REGIONAL = fromJsonSchema(objectOf({ region: { type: 'string', 'x-mcp-header': 'Region' } }));
const CONTACT = fromJsonSchema({
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { $anchor: 'addressDef', ...objectOf({ city: { type: 'string' } }) } },
  properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
  allOf: [{ anyOf: [{ required: ['name'] }, { required: ['address'] }] }],
  if: { required: ['address'] },
  then: { required: ['name'] },
  else: { maxProperties: 1 },
  additionalProperties: false,
});

export function addTool(server, name, run, inputSchema = NO_ARGUMENTS) {
  server.registerTool(name, { description: `Serves the scenario that calls ${name}.`, inputSchema }, run);
}

export function addTools(server, notify) {
  const tool = (...definition) => addTool(server, ...definition);
  const asking =
    (request) =>
    async (args, { mcpReq }) =>
      said(JSON.stringify(await mcpReq.send(request(args))));
  const inSteps =
    (step) =>
    async (_, { mcpReq }) => {
      for (const progress of [0, 50, 100]) {
        await step(mcpReq, progress);
        await pause(20);
      }
      return said('Done.');
    };
  const logging = inSteps((request, progress) => request.log('info', `At ${progress}.`));

  tool('test_simple_text', () => said('Some text.'));
  tool('test_image_content', () => ({ content: [IMAGE] }));
  tool('test_audio_content', () => ({ content: [AUDIO] }));
  tool('test_embedded_resource', () => ({ content: [embedded('test://embedded-resource')] }));
  tool('test_multiple_content_types', () => ({
    content: [text('Three kinds.'), IMAGE, embedded('test://mixed')],
  }));
  tool('test_error_handling', () => ({ ...said('This tool always fails.'), isError: true }));
  tool('test_tool_with_logging', logging);
  tool('test_logging_tool', logging);
  tool(
    'test_tool_with_progress',
    inSteps(({ _meta, notify }, progress) => {
      const params = { progressToken: _meta?.progressToken, progress, total: 100 };
      return params.progressToken !== undefined && notify({ method: 'notifications/progress', params });
    }),
  );
  tool(
    'test_sampling',
    asking(({ prompt }) => sampling(prompt)),
    strings('prompt'),
  );
  tool(
    'test_elicitation',
    asking(() => form({ username: { type: 'string' }, email: { type: 'string' } })),
    strings('message'),
  );
  tool(
    'test_elicitation_sep1034_defaults',
    asking(() => form(DEFAULTS)),
  );
  tool(
    'test_elicitation_sep1330_enums',
    asking(() => form(ENUMS)),
  );
  tool('test_reconnection', async (_, { http }) => {
    http?.closeSSE?.();
    await pause(100);
    return said('Resumed.');
  });
  tool('test_trigger_tool_change', () => (notify.toolsChanged(), said('Announced.')));
  tool('test_trigger_prompt_change', () => (notify.promptsChanged(), said('Announced.')));
  tool('test_region_header', ({ region }) => said(region), REGIONAL);
  tool('json_schema_2020_12_tool', () => said('Accepted.'), CONTACT);
}
