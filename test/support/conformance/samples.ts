import { fromJsonSchema } from '@modelcontextprotocol/server';

export const text = (text) => ({ type: 'text', text });
export const said = (words) => ({ content: [text(words)] });
export const fromUser = (content) => ({ role: 'user', content });
/** The suite checks only that these are Base64, so they are the formats' signatures alone. */
export const IMAGE = { type: 'image', mimeType: 'image/png', data: btoa('\x89PNG\r\n\x1a\n') };
export const AUDIO = { type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF\x04\0\0\0WAVE') };
export const embedded = (uri) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text: 'Embedded.' },
});

export const objectOf = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
export const strings = (...names) =>
  fromJsonSchema(objectOf(Object.fromEntries(names.map((name) => [name, { type: 'string' }]))));
export const form = (properties) => ({
  method: 'elicitation/create',
  params: { message: 'Fill in the form.', requestedSchema: objectOf(properties) },
});
export const sampling = (prompt) => ({
  method: 'sampling/createMessage',
  params: { messages: [fromUser(text(prompt))], maxTokens: 100 },
});
