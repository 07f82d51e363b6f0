// Tools, requests and processes that fail.
import { APP, one } from '../../shared/steps.mjs';
import { bash, echo, hang, tool } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {Record<string, Scenario>} */
export default {
  'tool-error': one('non-zero exit, unknown tool, bad arguments, missing file', 'Try some things that fail.', [
    { calls: [bash('m-001', 'echo m-001 >&2; exit 3', { error: true })] },
    { calls: [tool('no_such_tool_m-002', 'm-002', { note: 'm-002' }, { error: true, result: 'no_such_tool' })] },
    { calls: [tool('bash', 'm-003', { cmd: 'echo m-003' }, { error: true })] },
    { calls: [tool('read', 'm-004', { filePath: `${APP}/m-004.txt` }, { error: true, result: 'm-004' })] },
    { text: 'All four failed.' },
  ]),

  denied: one(
    'a permission prompt is auto-rejected; 1.x then stops with no final text, 2.x carries on',
    'Run the guarded command.',
    [
      { text: 'Trying it.', calls: [bash('m-001', 'echo m-001', { error: true, result: null })] },
      { text: 'It was refused.', forever: true },
    ],
    { settings: { permission: { bash: 'ask' } } },
  ),

  'api-error': one('a 500 and a 429 are retried, then the run succeeds', 'Survive a flaky API.', [
    { status: 500 },
    { calls: [echo('m-001')] },
    { status: 429 },
    { text: 'Recovered.' },
  ]),

  'api-cut': one('the connection drops in the middle of a reply and the request is retried', 'Survive a dropped stream.', [
    { calls: [echo('m-001')] },
    { reasoning: 'Abandoned thought.', text: 'Abandoned words', cut: true },
    { text: 'Recovered.' },
  ]),

  'api-fatal': one('a 400 ends the run', 'Hit a fatal error.', [
    { text: 'One step first.', calls: [echo('m-001')] },
    { status: 400, message: 'mock: invalid request', forever: true },
  ]),

  killed: one(
    'SIGKILL in the middle of a tool call; the live -wal file is kept',
    'Run until killed.',
    [{ calls: [echo('m-001')] }, { text: 'Now the slow one.', calls: [hang('m-002')], signal: 'SIGKILL' }],
    { keepWal: true },
  ),
};
