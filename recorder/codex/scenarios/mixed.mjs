// Several features at once.
import { APP } from '../../shared/steps.mjs';
import { followUpV2, mcp, patch, plan, script, search, sh, spawnV1, spawnV2, waitCell, waitV1, waitV2 } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

const LIMIT = 'model_auto_compact_token_limit = 50000';

/** @type {Record<string, Scenario>} */
export default {
  mixed: {
    description: 'A subagent, a compaction in it and in its parent, SIGKILL during a command, and a resume.',
    toml: LIMIT,
    runs: [
      { prompt: 'Delegate, then run the slow job.', signal: 'SIGKILL' },
      { prompt: 'Carry on.', resume: true },
    ],
    agents: {
      main: [
        {
          reasoning: 'A child can do half.',
          text: 'Preparing.',
          calls: [sh(1, 'echo @'), patch(2, '*** Add File: @.txt\n+one', { result: 'Success' })],
        },
        { text: 'Delegating.', calls: [spawnV1(3, 1, { fork_context: true })] },
        { calls: [waitV1(4, 3, 'Child one is done')], input: 60000 },
        { calls: [sh(5, 'echo @; exit 3', { error: true })] },
        { text: 'Now the slow one.', recordedSince: 153, calls: [sh(6, 'touch ~/kill-now; sleep 6; echo @', { result: null })] },
        { text: 'Back again.', calls: [sh(7, 'echo token=fakefake0001 @')] },
        { text: 'All done.' },
      ],
      'sub-1': [
        { calls: [sh(11, 'echo @')], input: 60000 },
        { calls: [sh(12, 'sleep 0.3; echo @', { min_ms: 300 })] },
        { text: 'Child one is done.' },
      ],
      compaction: [
        { text: 'Summary: the child began.', input: 61000 },
        { text: 'Summary: the child finished.', input: 62000 },
      ],
    },
  },

  'mixed-code-mode': {
    description:
      'Code mode: a child with a second task and a grandchild, server-side compaction, SIGKILL in a script, and a resume.',
    since: '0.170',
    codeMode: true,
    providerName: 'OpenAI',
    toml: LIMIT,
    mcp: true,
    runs: [
      { prompt: 'Delegate twice, then run the slow job.', signal: 'SIGKILL' },
      { prompt: 'Carry on.', resume: true },
    ],
    agents: {
      main: [
        { text: 'Preparing.', calls: [script([sh(1, 'echo @'), mcp(2, 'lookup', { min_ms: 300 })])] },
        { calls: [spawnV2(3, 1, 'alpha', 'all')] },
        { calls: [waitV2(4)] },
        { calls: [followUpV2(5, 'alpha')] },
        { calls: [waitV2(6)] },
        { calls: [script([sh(14, 'echo @')])], input: 60000 },
        {
          text: 'Now the slow one.',
          calls: [script([sh(7, 'echo @'), sh(8, 'touch ~/kill-now; sleep 6; echo @', { result: null })])],
        },
        { text: 'Back again.', calls: [script([sh(9, 'echo password=fakefake0002 @'), patch(10, '*** Add File: @.txt\n+hi')])] },
        { text: 'All done.' },
      ],
      'sub-1': [
        { calls: [spawnV2(11, 2, 'beta', 'none')] },
        { calls: [waitV2(12)] },
        { text: 'The first task is done.' },
        { calls: [script([sh(13, 'sleep 1; echo @', { min_ms: 1000 })])] },
        { text: 'The second task is done.' },
      ],
      'sub-2': [{ calls: [script([sh(21, 'sleep 1; echo @', { min_ms: 1000 })])] }, { text: 'The grandchild is done.' }],
      compaction: [{ opaque: true, input: 61000 }],
    },
  },

  'mixed-failures': {
    description: 'A fatal error, SIGINT beside a yielded command, a broken stream, a compaction between turns, and a fork.',
    since: '0.151',
    toml: `${LIMIT}\nweb_search = "live"\n[tools.update_plan]\nenabled = true`,
    runs: [
      { prompt: 'First prompt.' },
      { prompt: 'Second prompt.', resume: true, signal: 'SIGINT' },
      { prompt: 'Third prompt.', resume: true },
      { prompt: 'Fourth prompt.', resume: true },
      { prompt: 'Fifth prompt.', fork: true },
    ],
    agents: {
      main: [
        { text: ['One.', 'Two.'], calls: [plan(1, 'in_progress'), sh(2, 'echo @')] },
        { status: 400 },
        { calls: [sh(3, 'echo serve @; sleep 30', { error: true, min_ms: 700 }, { yield_time_ms: 700 })] },
        { calls: [sh(4, 'echo @'), sh(5, 'touch ~/kill-now; sleep 6; echo @', { result: null, error: true })] },
        { text: 'This answer was cut off.', cut: true },
        { text: 'Searching.', calls: [search(6, 'traces @'), sh(7, 'echo @')] },
        { text: 'Done.', input: 60000 },
        { calls: [sh(8, 'echo @'), plan(9, 'completed')] },
        { text: 'Done.' },
        { calls: [sh(10, 'pwd; echo @', {}, { workdir: APP })] },
        { text: 'Done.' },
      ],
      compaction: [{ text: 'Summary: three turns ran.', input: 61000 }],
    },
  },

  'mixed-cells': {
    description: 'Code mode: overlapping scripts, a command that runs across a compaction, and a turn that fails at once.',
    since: '0.170',
    codeMode: true,
    toml: LIMIT,
    runs: [{ prompt: 'Start the jobs.' }, { prompt: 'Fail at once.', resume: true }, { prompt: 'Say so.', resume: true }],
    agents: {
      main: [
        {
          calls: [
            script([sh(1, 'sleep 2; echo @', { min_ms: 2000 }), sh(2, 'echo @')], {
              pragma: { yield_time_ms: 300 },
              result: 'cell ID',
              min_ms: 300,
            }),
          ],
        },
        { calls: [script([sh(3, 'sleep 3; echo @', { min_ms: 3000 })]), script([sh(4, 'echo @; exit 1', { error: true })])] },
        { calls: [waitCell(5, 1, { result: 'm-002' })] },
        {
          calls: [
            script([sh(6, 'echo begin @; sleep 3; echo end @', { min_ms: 3000 }, { yield_time_ms: 700 })], { min_ms: 700 }),
          ],
          input: 60000,
        },
        { calls: [script([sh(7, 'sleep 3; echo @', { min_ms: 3000 })])] },
        { text: 'The jobs are done.' },
        { status: 400 },
        { text: 'So.' },
      ],
      compaction: [{ text: 'Summary: jobs ran.', input: 61000 }],
    },
  },
};
