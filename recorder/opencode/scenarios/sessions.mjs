// Subagents, compaction, and sessions of several runs.
import { APP, one } from '../../shared/steps.mjs';
import { bash, echo, task, tool } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {Record<string, Scenario>} */
export default {
  subagent: one(
    'two child sessions in parallel, on another model',
    'Delegate two jobs.',
    [
      { text: 'Delegating.', calls: [task('m-001', 'sub-1', 'Child one done.'), task('m-002', 'sub-2', 'Child two done.')] },
      { text: 'Both children reported.' },
    ],
    {
      settings: { agent: { general: { model: 'mock/mock-child' } } },
      agents: {
        'sub-1': [
          { reasoning: 'Child one thinks.', calls: [bash('m-011', 'sleep 1.5; echo m-011', { min_ms: 1500 })] },
          { calls: [echo('m-012')] },
          { text: 'Child one done.' },
        ],
        'sub-2': [{ text: 'Child two starts.', calls: [echo('m-021')] }, { text: 'Child two done.' }],
      },
    },
  ),

  'subagent-resume': one(
    'two task calls share one child session',
    'Ask the same child twice.',
    [
      { calls: [task('m-001', 'sub-1', 'First reply.')] },
      { calls: [task('m-002', 'sub-1', 'Second reply.', { task_id: '$CHILD' })] },
      { text: 'It answered twice.' },
    ],
    { agents: { 'sub-1': [{ text: 'First reply.' }, { calls: [echo('m-011')] }, { text: 'Second reply.' }] } },
  ),

  'compaction-overflow': one(
    'the provider rejects a request as too long; the session compacts and carries on',
    'Do a long job.',
    [
      { calls: [echo('m-001')] },
      { status: 400, code: 'context_length_exceeded', message: "This model's maximum context length is 200000 tokens." },
      { text: 'Long job finished.' },
    ],
  ),

  compaction: one(
    'reported usage passes the context limit, so the session compacts and carries on',
    'Do a long job.',
    [
      { text: 'Starting.', calls: [echo('m-001')] },
      { calls: [echo('m-002')], input: 99000 },
      { calls: [echo('m-003')] },
      { text: 'Long job finished.' },
    ],
    { contextWindow: 100000 },
  ),

  resume: {
    description: 'a second prompt on the same session',
    runs: [
      { prompt: 'First question.', agents: { main: [{ calls: [echo('m-001')] }, { text: 'First answer.' }] } },
      { prompt: 'Second question.', resume: true, agents: { main: [{ calls: [echo('m-002')] }, { text: 'Second answer.' }] } },
    ],
  },

  fork: {
    description: 'the second run forks the first session; the fork (other_sessions) starts with copies of its messages and usage',
    runs: [
      { prompt: 'First question.', agents: { main: [{ calls: [echo('m-001')] }, { text: 'First answer.' }] } },
      { prompt: 'Forked question.', fork: true, agents: { main: [{ calls: [echo('m-002')] }, { text: 'Forked answer.' }] } },
    ],
  },

  'multi-session': {
    description: 'one database, three unrelated sessions in two projects; the main one is the oldest',
    files: { '../other/x.txt': 'x\n' },
    runs: [
      { prompt: 'Session A.', agents: { main: [{ calls: [echo('m-001')] }, { text: 'Answer A.' }] } },
      {
        prompt: 'Session B.',
        dir: '../other',
        agents: { main: [{ calls: [bash('m-002', 'echo m-002', { cwd: '/home/dev/other' })] }, { text: 'Answer B.' }] },
      },
      {
        prompt: 'Session C.',
        args: ['--title', 'Fixed title'],
        agents: {
          main: [{ calls: [task('m-003', 'sub-1', 'Child of C.')] }, { text: 'Answer C.' }],
          'sub-1': [{ text: 'Child of C.' }],
        },
      },
    ],
  },

  upgraded: {
    description: 'a session begun on 1.19.5 and resumed on 2.x in the same database; stdout.jsonl is 1.x, stdout-2.jsonl is 2.x',
    since: '2',
    runs: [
      { prompt: 'Old question.', version: '1.19.5', agents: { main: [{ calls: [echo('m-001')] }, { text: 'Old answer.' }] } },
      { prompt: 'New question.', resume: true, agents: { main: [{ calls: [echo('m-002')] }, { text: 'New answer.' }] } },
    ],
  },

  background: one(
    'a background shell and a background child; their results arrive as later messages',
    'Start two background jobs.',
    [
      {
        calls: [
          tool('shell', 'm-001', { command: 'sleep 1; echo m-001 finished', background: true }, { cwd: APP }),
          task('m-002', 'sub-1', null, { background: true }),
        ],
      },
      { calls: [bash('m-003', 'sleep 6; echo m-003', { min_ms: 6000 })] },
      { text: 'Both background jobs reported.' },
    ],
    { since: '2', agents: { 'sub-1': [{ calls: [echo('m-011')] }, { text: 'Background child done.' }] } },
  ),
};
