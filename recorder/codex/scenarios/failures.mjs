// Tools, requests and processes that fail.
import { APP, one } from '../../shared/steps.mjs';
import { fn, m, patch, sh } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {(description: string, signal: NodeJS.Signals) => Scenario} */
const interrupted = (description, signal) => ({
  description,
  runs: [{ prompt: 'Run the slow job.', signal }],
  agents: {
    main: [
      { text: 'A quick one first.', calls: [sh(1, 'echo @')] },
      {
        text: 'Now the slow one.',
        recordedSince: signal === 'SIGKILL' ? 153 : 0,
        calls: [sh(2, 'touch ~/kill-now; sleep 6; echo @', { result: null, error: signal === 'SIGINT' })],
      },
    ],
  },
});

/** @type {Record<string, Scenario>} */
export default {
  'tool-error': one(
    'Non-zero exit, unknown tool, malformed arguments, missing directory, failed patch.',
    'Try things that fail.',
    [
      { calls: [sh(1, 'echo @ >&2; exit 3', { error: true })] },
      { calls: [fn(2, 'no_such_tool', { note: m(2) }, { error: true, result: 'no_such_tool' })] },
      { calls: [fn(3, 'exec_command', {}, { raw: '{"cmd": "echo m-003', error: true, result: 'failed to parse' })] },
      { calls: [sh(4, 'echo @', { error: true, result: 'No such file', cwd: null }, { workdir: `${APP}/missing` })] },
      { calls: [patch(5, '*** Update File: @.txt\n@@\n-a\n+b', { error: true, result: 'failed' })] },
      { calls: [sh(6, 'echo @')] },
      { text: 'Five failures, one success.' },
    ],
  ),

  'api-error': one('HTTP 500 twice, and a stream cut after a finished message; each is retried.', 'Survive a flaky API.', [
    { status: 500 },
    { status: 500 },
    { text: 'Back again.', calls: [sh(1, 'echo @')] },
    { text: 'This answer was cut off.', cut: true },
    { text: 'Recovered.' },
  ]),

  'api-fatal': one('One good request, then HTTP 400 ends the turn.', 'Hit a fatal error.', [
    { text: 'Working.', calls: [sh(1, 'echo @')] },
    { status: 400 },
  ]),

  killed: interrupted('SIGKILL during a command.', 'SIGKILL'),

  interrupted: interrupted('SIGINT during a command.', 'SIGINT'),
};
