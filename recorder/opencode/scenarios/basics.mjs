// Plain turns, the formats of stdout, and awkward text.
import { APP, PNG, one } from '../../shared/steps.mjs';
import { bash, tool } from '../steps.mjs';
/** @import { Scenario, Step } from '../../shared/types.mjs' */

/** @type {Step[]} */
const basic = [
  {
    reasoning: 'I should look at the project first.',
    text: 'Let me check the project.',
    calls: [bash('m-001', 'echo m-001; ls')],
  },
  { calls: [bash('m-002', 'sleep 0.3; echo m-002; cat README.md', { min_ms: 300 })] },
  { reasoning: 'That is all I need.', text: 'The project is a demo app.' },
];
const TOKEN = 'sk-fake-0123456789abcdefghijklmnopqrstuvwxyz';

/** @type {Record<string, Scenario>} */
export default {
  basic: one('prompt, reasoning, text+tool, tool, final text', 'Describe this project.', basic),

  anthropic: one(
    'basic over the Anthropic protocol: cache writes, signed thinking, no reasoning count',
    'Describe this project.',
    basic,
    { args: ['--model', 'mockant/mock-claude'] },
  ),

  parallel: one('three calls in one request that finish out of order', 'Run the three checks.', [
    {
      text: 'Running all three.',
      calls: [
        bash('m-001', 'sleep 2.4; echo m-001', { min_ms: 2400 }),
        bash('m-002', 'sleep 0.1; echo m-002', { min_ms: 100 }),
        bash('m-003', 'sleep 1.2; echo m-003', { min_ms: 1200 }),
      ],
    },
    { text: 'All three passed.' },
  ]),

  'text-only': {
    description: 'no tools; no --thinking, so reasoning is only on disk; the prompt holds quotes; not a git repository',
    git: false,
    runs: [
      {
        prompt: 'Say "hello" to me.',
        thinking: false,
        agents: { main: [{ reasoning: 'A greeting is enough.', text: 'Hello!' }] },
      },
    ],
  },

  image: one(
    'a PNG attached to the prompt, and one read by a tool',
    'Look at the pictures.',
    [
      { calls: [tool('read', 'm-001', { filePath: `${APP}/m-001.png` }, { result: 'Image read successfully' })] },
      { text: 'A single pixel.' },
    ],
    { files: { 'm-001.png': PNG, 'shot.png': PNG }, args: ['--file', 'shot.png'] },
  ),

  unicode: one('CJK, emoji, control characters, invalid UTF-8, 300 KB of output', '请处理 unicode 🎉', [
    {
      reasoning: '考え中 🤔',
      text: '日本語 🎉 \u2028 done',
      calls: [
        bash('m-001', `printf 'm-001 漢字 🎉 \\033[31mred\\033[0m \\001\\000\\007 \\377\\376 end\\r\\n'`, { result: '漢字 🎉' }),
      ],
    },
    { calls: [bash('m-002', `yes 'm-002 界' | head -n 30000`)] },
    { text: '完了 ✅' },
  ]),

  secret: one('a fake token in a prompt, a command and its output', `Use the token ${TOKEN}`, [
    { calls: [bash('m-001', `API_TOKEN=${TOKEN} sh -c 'echo m-001 "Authorization: Bearer $API_TOKEN"'`, { result: TOKEN })] },
    { text: 'Token used.' },
  ]),
};
