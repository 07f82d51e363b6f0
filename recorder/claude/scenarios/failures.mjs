// Tools, requests and processes that fail.
import { APP } from '../../shared/steps.mjs';
import { bash, echo, tool } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {Record<string, Scenario>} */
export default {
  'tool-error': {
    description: 'Non-zero exit, unknown tool, bad arguments, missing file, denied permission, grep exit 1',
    allow: 'Bash,Read',
    runs: [{ prompt: 'Try things that fail.' }],
    agents: {
      main: [
        { calls: [bash('echo m-001; echo oops >&2; exit 3', 'oops', { error: true })] },
        { calls: [tool('NoSuchTool', { x: 'm-002' }, 'NoSuchTool', { error: true })] },
        { calls: [tool('Bash', { wrong: 'm-003' }, 'InputValidationError', { error: true })] },
        { calls: [tool('Read', { file_path: `${APP}/m-004.txt` }, 'does not exist', { error: true })] },
        { calls: [tool('Write', { file_path: `${APP}/m-005.txt`, content: 'x' }, null, { error: true })] },
        { calls: [bash('grep m-006 /dev/null', null)] },
        { text: 'Five calls failed.' },
      ],
    },
  },

  timeout: {
    description: 'With background tasks off, a command that times out is killed',
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
    runs: [{ prompt: 'Run a job that hangs.' }],
    agents: {
      main: [
        { calls: [bash('echo m-001; sleep 20', 'timed out', { args: { timeout: 1000 }, error: true, min_ms: 1000 })] },
        { text: 'It timed out.' },
      ],
    },
  },

  'api-error': {
    description: 'A 500 and a 429, each retried with success',
    runs: [{ prompt: 'Survive the errors.' }],
    agents: {
      main: [
        { status: 500, code: 'api_error', message: 'Internal server error' },
        { text: 'Recovered.', calls: [echo('m-001')] },
        { status: 429, code: 'rate_limit_error', message: 'Slow down' },
        { calls: [echo('m-002')] },
        { text: 'Finished despite the errors.' },
      ],
    },
  },

  'api-broken-stream': {
    description: 'A stream breaks after one text block (truth marks it partial); the harness asks for the rest',
    runs: [{ prompt: 'Survive a broken stream.' }],
    agents: {
      main: [{ calls: [echo('m-001')] }, { text: 'This answer is cut', cut: true }, { text: 'off, and here is the rest.' }],
    },
  },

  'api-fatal': {
    description: 'A persistent 400, retried without notice, ends the run',
    runs: [{ prompt: 'Hit a fatal error.' }],
    agents: {
      main: [
        { text: 'Starting.', calls: [echo('m-001')] },
        { status: 400, code: 'invalid_request_error', message: 'Scripted fatal error', forever: true },
      ],
    },
  },

  'max-turns': {
    description: 'An answer stops at max_tokens and is continued; --max-turns then ends the run',
    runs: [{ prompt: 'Keep going.', args: ['--max-turns', '2'] }],
    agents: {
      main: [{ text: 'A long answer that', stop: 'max_tokens' }, { calls: [echo('m-001')] }, { calls: [echo('m-002')] }],
    },
  },

  killed: {
    description: 'SIGKILL in the middle of a tool call',
    runs: [{ prompt: 'Run a slow command.' }],
    agents: {
      main: [
        { calls: [echo('m-001')] },
        { text: 'Now the slow one.', calls: [bash('echo m-002; sleep 6', null)], signal: 'SIGKILL', after: 2000 },
      ],
    },
  },

  'killed-mid-stream': {
    description: 'SIGKILL while an answer is still streaming, after its tool call already ran (truth marks it partial)',
    runs: [{ prompt: 'Start a long answer.' }],
    agents: {
      main: [
        { calls: [echo('m-001')] },
        { text: 'Never finished.', calls: [bash('echo m-002', null)], hang: true, signal: 'SIGKILL', after: 2000 },
      ],
    },
  },

  interrupted: {
    description: 'SIGINT in a tool call; resume and SIGKILL in a tool call; resume again',
    runs: [{ prompt: 'Run a slow command.' }, { prompt: 'Try again.', resume: true }, { prompt: 'Give up.', resume: true }],
    agents: {
      main: [
        { text: 'First try.', calls: [bash('echo m-001; sleep 6', null, { error: true })], signal: 'SIGINT', after: 2000 },
        { text: 'Second try.', calls: [bash('echo m-002; sleep 6', null, { error: true })], signal: 'SIGKILL', after: 2000 },
        { text: 'Giving up.' },
      ],
    },
  },
};
