// Plain turns, the formats of stdout, and awkward text.
import { PNG, call, one } from '../../shared/steps.mjs';
import { echo, sh, slow, spawn } from '../steps.mjs';
/** @import { Scenario, Script } from '../../shared/types.mjs' */

/** @type {Script} */
const basic = {
  main: [
    { reasoning: 'I should look around first.', text: 'Let me check the project.', calls: [echo('m-001')] },
    { calls: [slow('m-002', 400)] },
    { reasoning: 'Both commands worked.', text: 'All done: the project is fine.' },
  ],
};

/** @type {Script} */
const formatSteps = {
  main: [
    {
      reasoning: 'Two checks at once.',
      text: 'Checking.',
      calls: [slow('m-001', 600), sh('echo m-002; exit 3', 'm-002', { error: true })],
    },
    { calls: [spawn('sub-1', 'm-003', 'Child finished')] },
    { reasoning: 'That is enough.', text: 'One check failed.' },
  ],
  'sub-1': [{ calls: [echo('m-004')] }, { text: 'Child finished.' }],
};

/** @type {(name: string, ...args: string[]) => Scenario} */
const format = (name, ...args) => ({
  description: `stdout as --output-format ${[name, ...args].join(' ')}: parallel calls, a failure, a subagent`,
  runs: [{ prompt: 'Check the project.', format: name, args }],
  agents: formatSteps,
});

/** @type {Record<string, Scenario>} */
export default {
  basic: one('reasoning, text + tool, tool only, final text', 'Check the project.', basic.main, {
    keep: /\/(tool_definitions|signals|prompt_context)\.json$|prompt_history\.jsonl$|terminal\/.*\.log$/,
  }),

  parallel: one('three calls in one request, finishing out of order', 'Run three checks.', [
    { text: 'Running three checks.', calls: [slow('m-001', 1800), slow('m-002', 100), slow('m-003', 900)] },
    { calls: [echo('m-004')] },
    { text: 'All checks passed.' },
  ]),

  'text-only': one('no tools', 'Say hello.', [{ reasoning: 'A greeting is enough.', text: 'Hello!\n\nHow can I help?' }]),

  image: one(
    'read_file on a small PNG',
    'Look at the picture.',
    [{ calls: [call('read_file', { target_file: 'm-001.png' })] }, { text: 'It is a red square.' }],
    { files: { 'm-001.png': PNG } },
  ),

  unicode: one(
    'CJK, emoji, control characters, invalid UTF-8, 300 KB of output',
    '日本語のテスト 🎉',
    [
      { reasoning: '考え中 🤔', text: '开始 🚀 line\u2028separator', calls: [sh('echo "m-001 你好 🎉"', 'm-001 你好 🎉')] },
      { calls: [sh(String.raw`printf 'm-002 \033[31mred\033[0m \a\b\000 tab\there\r\n'`, 'm-002')] },
      { calls: [sh(String.raw`printf 'm-003 \377\376\303( end\n'`, 'm-003')] },
      { calls: [sh('cat big.txt # m-004', 'last line')] },
      { text: '完了 ✅' },
    ],
    { files: { 'big.txt': `first line\n${`${'a'.repeat(99)}\n`.repeat(3000)}last line\n` } },
  ),

  secret: one('fake tokens in a command and its output', 'Use the token.', [
    {
      calls: [
        sh(
          'API_TOKEN=sk-FAKE0000000000000000000000000000; echo "m-001 $API_TOKEN Authorization: Bearer xai-FAKE0000000000000000000000000000"',
          'm-001',
        ),
      ],
    },
    { text: 'Used sk-FAKE0000000000000000000000000000.' },
  ]),

  'format-json': format('json'),

  'format-messages': format('streaming-messages-json'),

  'partial-messages': format('streaming-messages-json', '--include-partial-messages'),
};
