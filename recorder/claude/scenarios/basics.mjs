// Plain turns, the formats of stdout, and awkward text.
import { APP, PNG } from '../../shared/steps.mjs';
import { bash, echo, mcp, tool } from '../steps.mjs';
/** @import { Scenario, Script } from '../../shared/types.mjs' */

/** @type {Script} */
const basic = {
  main: [
    {
      reasoning: 'I should look at the folder first.',
      text: 'Let me check the folder.',
      calls: [bash('echo m-001 && ls', 'm-001')],
    },
    { calls: [bash('sleep 0.3; echo m-002', 'm-002', { min_ms: 300 })] },
    { reasoning: 'Both commands worked.', text: 'All done: both commands ran.' },
  ],
};

const TOKEN = 'ghp_' + 'FAKE'.repeat(9);
const KEY = 'sk-ant-api03-' + 'FAKE'.repeat(12);

/** @type {Record<string, Scenario>} */
export default {
  basic: {
    description: 'Reasoning, text with a tool call, a bare tool call, final text',
    runs: [{ prompt: 'Check the folder.' }],
    agents: basic,
  },

  'json-output': {
    description: 'As basic, with --output-format json: one result object',
    runs: [{ prompt: 'Check the folder.', format: 'json', verbose: false }],
    agents: basic,
  },

  'json-verbose': {
    description: 'As basic, with --output-format json --verbose: one JSON array',
    runs: [{ prompt: 'Check the folder.', format: 'json' }],
    agents: basic,
  },

  partial: {
    description: 'As basic, with --include-partial-messages',
    runs: [{ prompt: 'Check the folder.', args: ['--include-partial-messages'] }],
    agents: basic,
  },

  'text-only': {
    description: 'One request, no tools',
    runs: [{ prompt: 'Say hello.' }],
    agents: { main: [{ text: 'Hello there.' }] },
  },

  parallel: {
    description: 'Three calls in one request that finish out of order, then three shell calls in one request',
    mcp: true,
    runs: [{ prompt: 'Run three things at once.' }],
    agents: {
      main: [
        {
          text: 'Three lookups at once.',
          calls: [
            mcp('lookup', { key: 'm-001', ms: 1500 }, 'value of m-001', { min_ms: 1500 }),
            mcp('lookup', { key: 'm-002', ms: 100 }, 'value of m-002', { min_ms: 100 }),
            mcp('lookup', { key: 'm-003', ms: 700 }, 'value of m-003', { min_ms: 700 }),
          ],
        },
        {
          text: 'Three commands at once.',
          calls: [
            bash('sleep 1.5; echo m-004', 'm-004', { min_ms: 1500 }),
            bash('sleep 0.1; echo m-005', 'm-005', { min_ms: 100 }),
            bash('sleep 0.7; echo m-006', 'm-006', { min_ms: 700 }),
          ],
        },
        { text: 'All six finished.' },
      ],
    },
  },

  'slow-stream': {
    description:
      'Slow blocks: tools finish while their request is still streaming; no request-id header; empty and redacted thinking',
    noRequestId: true,
    files: { 'm-001.txt': 'one\n', 'm-002.txt': 'two\n' },
    runs: [{ prompt: 'Read both files.' }],
    agents: {
      main: [
        {
          gap: 700,
          reasoning: 'Read them in turn.',
          text: 'Reading.',
          calls: [
            tool('Read', { file_path: `${APP}/m-001.txt` }, 'one'),
            tool('Read', { file_path: `${APP}/m-002.txt` }, 'two'),
            echo('m-003'),
          ],
        },
        { gap: 400, redacted: true, reasoning: 'hidden', hideReasoning: true, text: 'Both read.' },
      ],
    },
  },

  image: {
    description: 'Read returns a PNG',
    files: { 'm-001.png': PNG },
    runs: [{ prompt: 'Look at the picture.' }],
    agents: { main: [{ calls: [tool('Read', { file_path: `${APP}/m-001.png` }, null)] }, { text: 'One red pixel.' }] },
  },

  unicode: {
    description: 'CJK, emoji, control characters, invalid UTF-8, 300 KB of output spilled to a file',
    runs: [{ prompt: '打印 odd text 🎉' }],
    agents: {
      main: [
        { text: '好的 👩‍💻 line\u2028separator', calls: [bash("echo 'm-001 日本語 🎉'", '日本語 🎉')] },
        { calls: [bash("printf 'm-002 \\033[31mred\\033[0m \\000nul \\007 \\r\\n bad:\\377\\376\\303 end'", 'm-002')] },
        {
          calls: [bash("echo m-003; yes '0123456789 漢字 🎉 abcdefghijklmnopqrstuvwxyz' | head -n 6000; echo the-end", 'm-003')],
        },
        { text: '完成 ✅' },
      ],
    },
  },

  secret: {
    description: 'Fake tokens in the prompt, a command and its output',
    runs: [{ prompt: `Use the token ${TOKEN}.` }],
    agents: {
      main: [
        { calls: [bash(`GITHUB_TOKEN=${TOKEN}; echo m-001 "Authorization: Bearer $GITHUB_TOKEN" ${KEY}`, 'm-001')] },
        { text: 'Token used.' },
      ],
    },
  },
};
