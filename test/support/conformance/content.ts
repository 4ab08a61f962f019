import { ResourceTemplate } from '@modelcontextprotocol/server';
import { embedded, fromUser, IMAGE, strings, text } from './samples.js';

export function addPrompts(server) {
  const prompt = (name, content, argsSchema = undefined) =>
    server.registerPrompt(
      name,
      { description: `Serves the scenario that gets ${name}.`, argsSchema },
      (args) => ({
        messages: content(args).map(fromUser),
      }),
    );
  prompt('test_simple_prompt', () => [text('A fixed prompt.')]);
  prompt(
    'test_prompt_with_arguments',
    ({ arg1, arg2 }) => [text(`First ${arg1}, then ${arg2}.`)],
    strings('arg1', 'arg2'),
  );
  prompt(
    'test_prompt_with_embedded_resource',
    ({ resourceUri }) => [embedded(resourceUri), text('Read it.')],
    strings('resourceUri'),
  );
  prompt('test_prompt_with_image', () => [IMAGE, text('Describe it.')]);
  server.server.setRequestHandler('completion/complete', () => ({ completion: { values: [] } }));
}

export function addResources(server) {
  const resource = (name, uri, mimeType, content) =>
    server.registerResource(
      name,
      uri,
      { description: `The ${name} resource.`, mimeType },
      ({ href }, variables) => ({
        contents: [{ uri: href, mimeType, ...content(variables) }],
      }),
    );
  resource('text', 'test://static-text', 'text/plain', () => ({ text: 'Fixed text.' }));
  resource('binary', 'test://static-binary', IMAGE.mimeType, () => ({ blob: IMAGE.data }));
  resource('watched', 'test://watched-resource', 'text/plain', () => ({ text: 'Watched text.' }));
  const template = new ResourceTemplate('test://template/{id}/data', { list: undefined });
  resource('template', template, 'application/json', ({ id }) => ({ text: JSON.stringify({ id }) }));
  server.server.setRequestHandler('resources/subscribe', () => ({}));
  server.server.setRequestHandler('resources/unsubscribe', () => ({}));
}
