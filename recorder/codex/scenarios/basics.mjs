// Plain turns, the formats of stdout, and awkward text.
import { APP, PNG, one } from '../../shared/steps.mjs';
import { fn, sh } from '../steps.mjs';
import { DIRS, basicSteps, threeSleeps } from './common.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

/** @type {Record<string, Scenario>} */
export default {
  basic: one('Reasoning, text plus tool, tool only, final text.', 'What is in hello.txt?', basicSteps, {
    files: { 'hello.txt': 'hello\n' },
  }),

  parallel: one('Three calls in one request that finish in the order 2, 3, 1.', 'Run three checks at once.', [
    { text: 'Running three checks.', calls: threeSleeps },
    { text: 'All three finished.' },
  ]),

  'text-only': one('One request, no tools.', 'Say hi.', [{ reasoning: 'A greeting will do.', text: 'Hi.' }]),

  image: {
    description: 'A PNG attached to the prompt, and one read with view_image.',
    files: { 'm-001.png': PNG, 'attached.png': PNG },
    runs: [{ prompt: 'Look at the pictures.', args: ['--image=attached.png', '--color=never'] }],
    agents: { main: [{ calls: [fn(1, 'view_image', { path: `${APP}/m-001.png` })] }, { text: 'Both are one red pixel.' }] },
  },

  unicode: one('CJK, emoji, control characters, invalid UTF-8, 300 KB of output.', '日本語のプロンプト 🚀', [
    { text: '你好 👩‍💻 \u2028 next', calls: [sh(1, `echo '漢字 🎉 @'; printf 'nul\\0 esc\\033[31m cr\\r bell\\a\\n'`)] },
    { calls: [sh(2, `printf 'bad \\377\\376 \\303\\050 @\\n'`)] },
    { calls: [sh(3, `echo @; seq -f 'line %06g of a long output, padded out to sixty bytes....' 5000`)] },
    { text: '完了 ✅' },
  ]),

  secret: one(
    'Made-up tokens in commands; redaction breaks the quoting of m-007 and makes m-008 and m-009 look the same.',
    'Use the test tokens.',
    [
      { calls: [sh(1, 'echo sk-FAKEFAKEFAKEFAKEFAKE0001 AKIAFAKEFAKEFAKE0002 @')] },
      { calls: [sh(2, 'echo "Authorization: Bearer FAKE.FAKE.FAKE.FAKE.0003" @')] },
      { calls: [sh(3, 'export PASSWORD=fakefake0004; echo @')] },
      {
        calls: [
          sh(
            4,
            `cat > f.js <<'EOF'\nconst token = req.headers.get('x');\nconst password = "fakefake0005";\nconst secret = \`\${prefix}-x\`;\nEOF\necho @`,
          ),
        ],
      },
      { calls: [sh(5, `sh -c 'curl() { :; }; curl -H "apikey: $ANON_KEY_VALUE"; echo "token=fakefake0006" @'`)] },
      { calls: [sh(6, 'echo ghp_FAKEFAKEFAKEFAKEFAKEFAKEFAKEFAKE0007 sb_secret_FAKEFAKEFAKE0008 MY_TOKEN=fakefake0009 @')] },
      { calls: [sh(7, `true token=fakefake0010\\"x @; echo @`)] },
      {
        calls: [
          sh(8, 'sleep 0.9; echo token=fakefake-@', { min_ms: 900 }),
          sh(9, 'sleep 0.9; echo token=fakefake-@', { min_ms: 900 }, { workdir: 'client-a' }),
        ],
      },
      { text: 'I used sk-FAKEFAKEFAKEFAKEFAKE0001.' },
    ],
    { files: DIRS },
  ),

  quoting: one('Test vectors for how stdout renders argv; the text after `exit` never runs.', 'Quote things.', [
    ...[
      ["it's", 'a\\b', '"q" $x', "'$x'", 'a^b', '^^', 'hi!', "'!'", '`x`\\', "é'漢$", 'a\tb\r\n'],
      [
        'secret: "abcdefgh"',
        "secret: 'abcdefgh'",
        "API-KEY='abcdefgh$x'",
        'password=short',
        'token =\n abcdefgh',
        'bearer\tabcdefghijklmnop+/~== x',
        'Bearer sk-FAKEFAKEFAKEFAKEFAKE0001',
        'task-abcdefghijklmnopqrstu',
        "'x' token=abcdefg\\",
      ],
    ].map((texts, i) => ({ calls: texts.map((t, j) => sh(i * 20 + j + 1, `echo @; exit\n${t}`)) })),
    { calls: [{ ...sh(40, 'pwd', { result: APP }), marker: 'pwd' }] },
    { text: 'Quoted.' },
  ]),

  'early-result': one('Commands finish while their request is still streaming.', 'Run two quick commands.', [
    { text: 'First.', calls: [sh(1, 'echo @')], linger: 900 },
    { calls: [sh(2, 'echo @')], linger: 900 },
    { text: 'Done.' },
  ]),
};
