// From revision 2026-07-28, a server asks for input in its result, and the client repeats the request with the answers.
import { inputRequired } from '@modelcontextprotocol/server';
import { form, fromUser, said, sampling, text } from './samples.js';
import { addTool } from './tools.js';

const field = (name, type = 'string') => form({ [name]: { type } });
const ROOTS = { method: 'roots/list', params: {} };
const NAME = { user_name: field('name') };
const CONFIRM = { confirm: field('ok', 'boolean') };
const QUESTION = { capital_question: sampling('Name a capital.') };
export const STATES = ['round-0', 'round-1'];

/** Asks each round's questions until they are answered. */
function inRounds(rounds, done) {
  return (...args) => {
    const { inputResponses = {}, requestState } = args.at(-1).mcpReq;
    let round = Math.max(0, STATES.indexOf(requestState()));
    if (Object.keys(rounds[round]).every((key) => inputResponses[key])) round++;
    if (round === rounds.length) return done(`state-ok: ${JSON.stringify(inputResponses)}`);
    return inputRequired({ inputRequests: rounds[round], requestState: STATES[round] });
  };
}

export function addInputRequired(server) {
  const tool = (name, ...rounds) => addTool(server, `test_${name}`, inRounds(rounds, said));
  tool('input_required_result_elicitation', NAME);
  tool('input_required_result_sampling', QUESTION);
  tool('input_required_result_list_roots', { client_roots: ROOTS });
  tool('input_required_result_request_state', CONFIRM);
  tool('input_required_result_tampered_state', CONFIRM);
  tool('input_required_result_multiple_inputs', {
    ...NAME,
    greeting: sampling('Greet.'),
    client_roots: ROOTS,
  });
  tool('input_required_result_multi_round', { step1: field('name') }, { step2: field('color') });
  tool('input_required_result_capabilities', QUESTION);
  tool('missing_capability', QUESTION);
  tool('streaming_elicitation', NAME);
  server.registerPrompt(
    'test_input_required_result_prompt',
    { description: 'Asks for its context.' },
    inRounds([{ user_context: field('context') }], (words) => ({ messages: [fromUser(text(words))] })),
  );
}
