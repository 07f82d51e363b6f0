// Several features at once.
import { APP } from '../../shared/steps.mjs';
import { bash, echo, hang, task, tool } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {Record<string, Scenario>} */
export default {
  mixed: {
    description: 'two children, of which one compacts; a kill inside a call; a resume that compacts',
    contextWindow: 100000,
    runs: [
      {
        prompt: 'Audit the "lib" folder.',
        agents: {
          main: [
            {
              reasoning: 'Split the work.',
              text: 'Delegating.',
              calls: [task('m-001', 'sub-1', 'One done.'), task('m-002', 'sub-2', 'Two done.'), echo('m-003')],
            },
            {
              calls: [
                bash('m-004', 'echo m-004; exit 2', { error: true }),
                tool('read', 'm-005', { filePath: `${APP}/m-005.txt` }, { error: true }),
              ],
            },
            { text: 'Now the slow one.', calls: [hang('m-006')], signal: 'SIGKILL' },
          ],
          'sub-1': [{ calls: [echo('m-011')] }, { text: 'One done.' }],
          'sub-2': [
            { reasoning: 'A large read.', calls: [echo('m-021')], input: 99000 },
            { calls: [echo('m-022')] },
            { text: 'Two done.' },
          ],
          compaction: [{ text: '## Objective\n- mock summary\n[sub-2] Go on with the job.' }],
        },
      },
      {
        prompt: 'Carry on.',
        resume: true,
        agents: {
          main: [
            { calls: [echo('m-007')], input: 99500 },
            { status: 500 },
            { calls: [task('m-008', 'sub-3', 'Three done.')] },
            { text: 'The audit is done.' },
          ],
          'sub-3': [{ text: 'Three done.' }],
        },
      },
    ],
  },

  'killed-child': {
    description: 'a kill while a child runs a command; a resume that SIGINT stops inside a call; another that finishes',
    runs: [
      {
        prompt: 'Start a child.',
        agents: {
          main: [{ text: 'Starting.', calls: [echo('m-001'), task('m-002', 'sub-1', null)] }],
          'sub-1': [{ calls: [echo('m-011')] }, { calls: [hang('m-012')], signal: 'SIGKILL' }],
        },
      },
      {
        prompt: 'Try again.',
        resume: true,
        agents: { main: [{ calls: [echo('m-003')] }, { calls: [hang('m-004')], signal: 'SIGINT' }] },
      },
      { prompt: 'Finish.', resume: true, agents: { main: [{ text: 'Finished.' }] } },
    ],
  },

  'fork-child': {
    description: 'a child with two tasks that fails once; a fork that starts its own; one call id in every request',
    runs: [
      {
        prompt: 'Ask twice.',
        agents: {
          main: [
            { calls: [task('m-001', 'sub-1', 'First reply.', {}, { id: 'call_0' })] },
            { calls: [task('m-002', 'sub-1', null, { task_id: '$CHILD' }, { id: 'call_0', error: true })] },
            { text: 'Cut off', cut: true },
            { calls: [bash('m-003', 'echo m-003', { id: 'call_0' })] },
            { text: 'Asked.' },
          ],
          'sub-1': [
            { text: 'First reply.' },
            { calls: [bash('m-011', 'echo m-011', { id: 'call_0' })] },
            { status: 400, forever: true },
          ],
        },
      },
      {
        prompt: 'Ask another.',
        fork: true,
        agents: {
          main: [{ calls: [task('m-004', 'sub-2', 'Fork reply.', {}, { id: 'call_0' })] }, { text: 'Forked.' }],
          'sub-2': [{ calls: [echo('m-021')] }, { text: 'Fork reply.' }],
        },
      },
    ],
  },

  'compaction-last': {
    description: 'the last reply fills the context; a resume begins with a fatal error; a third run overflows',
    contextWindow: 100000,
    runs: [
      {
        prompt: 'Fill it.',
        agents: {
          main: [
            { calls: [echo('m-001')], stop: 'stop' },
            { text: 'Full.', input: 99000 },
          ],
        },
      },
      { prompt: 'Fail now.', resume: true, agents: { main: [{ status: 400, message: 'mock: invalid request' }] } },
      {
        prompt: 'Overflow now.',
        resume: true,
        agents: {
          main: [
            { status: 400, code: 'context_length_exceeded', message: "This model's maximum context length is 200000 tokens." },
            { calls: [echo('m-002')] },
            { text: 'Too long', stop: 'length' },
          ],
        },
      },
    ],
  },
};
