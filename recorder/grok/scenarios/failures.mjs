// Tools, requests and processes that fail.
import { call, one } from '../../shared/steps.mjs';
import { echo, hang, sh } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {Record<string, Scenario>} */
export default {
  'tool-error': one('non-zero exit, unknown tool, wrong arguments, malformed JSON arguments, missing file', 'Try some things.', [
    { calls: [sh('echo m-001 >&2; exit 3', 'm-001', { error: true })] },
    { calls: [call('no_such_tool', { x: 'm-002' }, { error: true })] },
    { calls: [call('run_terminal_command', { cmd: 'echo m-003' }, { error: true })] },
    { calls: [{ name: 'run_terminal_command', raw: '{"command": "echo m-004', error: true }] },
    { calls: [call('read_file', { target_file: 'm-005.txt' }, { error: true })] },
    { text: 'Everything failed.' },
  ]),

  timeout: one(
    'a foreground command killed at its timeout (auto_background_on_timeout off)',
    'Run something slow.',
    [
      { calls: [sh('echo m-001; sleep 20', 'm-001', { error: true, min_ms: 1000 }, { timeout: 1000 })] },
      { text: 'It timed out.' },
    ],
    { toml: '[toolset.bash]\nauto_background_on_timeout = false' },
  ),

  'api-error': one('a 500 and a 429, each followed by success', 'Survive errors.', [
    { status: 500 },
    { text: 'Recovered.', calls: [echo('m-001')] },
    { status: 429 },
    { calls: [echo('m-002')] },
    { text: 'Survived.' },
  ]),

  'api-error-stream': one('a stream cut after some text, then a retry that succeeds', 'Survive a cut stream.', [
    { calls: [echo('m-001')] },
    { text: 'This text is abandoned.', cut: true },
    { text: 'Second attempt.', calls: [echo('m-002')] },
    { text: 'Survived.' },
  ]),

  'api-error-fatal': one('one good request, then a fatal 400', 'Fail for good.', [
    { text: 'Starting.', calls: [echo('m-001')] },
    { status: 400, forever: true },
  ]),

  'empty-response': one(
    'a response with no text and no calls, and one with reasoning only: both are discarded and retried',
    'Keep going.',
    [{ calls: [echo('m-001')] }, {}, { calls: [echo('m-002')] }, { reasoning: 'Only thinking here.' }, { text: 'Finished.' }],
  ),

  killed: {
    description: 'SIGKILL in the middle of a tool call',
    runs: [{ prompt: 'Run until killed.', signal: 'SIGKILL' }],
    agents: {
      main: [
        { text: 'Starting.', calls: [echo('m-001')] },
        { text: 'Now the slow one.', calls: [hang('m-002')] },
      ],
    },
  },

  interrupted: {
    description: 'SIGTERM in the middle of a tool call, then the session is continued',
    runs: [
      { prompt: 'Run until stopped.', signal: 'SIGTERM' },
      { prompt: 'Carry on.', resume: true },
    ],
    agents: {
      main: [
        { calls: [echo('m-001')] },
        { text: 'Now the slow one.', calls: [hang('m-002')] },
        { calls: [echo('m-003')] },
        { text: 'Carried on.' },
      ],
    },
  },

  'max-turns': {
    description: 'stopped by --max-turns',
    runs: [{ prompt: 'Loop.', args: ['--max-turns', '2'] }],
    agents: { main: [{ calls: [echo('m-001')] }, { calls: [echo('m-002')] }, { calls: [echo('m-003')], forever: true }] },
  },

  'killed-parallel': {
    description: 'SIGKILL after one of two parallel calls finished: its result is on stdout but never reached updates.jsonl',
    runs: [{ prompt: 'Run until killed.', signal: 'SIGKILL' }],
    agents: { main: [{ text: 'Two at once.', calls: [echo('m-001'), hang('m-002')] }] },
  },
};
