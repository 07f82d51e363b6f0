// Each kind of tool.
import { APP, COUNT, one } from '../../shared/steps.mjs';
import { findTools, fn, m, mcp, patch, plan, poll, script, search, sh, waitCell } from '../steps.mjs';
import { DIRS, threeSleeps } from './common.mjs';
/** @import { Call, Scenario } from '../../shared/types.mjs' */

/** @type {() => Call} */
const counter = () => ({ ...sh(1, `${COUNT}; test $(wc -l < n.txt) != 2`), marker: 'n.txt' });

/** @type {Record<string, Scenario>} */
export default {
  cwd: one(
    'Absolute, relative (space and accent) and default working directories, and a cd inside a command.',
    'Check both clients.',
    [
      { calls: [sh(1, 'pwd; echo @', {}, { workdir: `${APP}/client-a` })] },
      { calls: [sh(2, 'pwd; echo @', {}, { workdir: 'client b é' })] },
      { calls: [sh(3, 'cd client-a && pwd; echo @')] },
      { text: 'Both checked.' },
    ],
    { files: DIRS },
  ),

  edit: one(
    'Patch tool, heredocs, apply_patch through the shell, nested quotes.',
    'Edit some files.',
    [
      {
        text: 'Patching.',
        calls: [
          patch(
            1,
            '*** Add File: @.txt\n+one\n*** Update File: old.txt\n*** Move to: moved.txt\n@@\n-old\n+new\n*** Delete File: gone.txt',
            { result: 'Success' },
          ),
        ],
      },
      {
        calls: [
          sh(2, `cat > f.js <<'EOF'\nconst s = 'it\\'s "quoted" $HOME \`tick\` ^caret! \\n';\n\tconsole.log(s);\nEOF\necho @`),
        ],
      },
      { calls: [sh(3, `sh -c 'echo "a '"'"'b'"'"' $0" \\\n  @' 'x y'`)] },
      {
        calls: [
          sh(4, `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: @.txt\n+from the shell\n*** End Patch\nEOF`, { cwd: null }),
        ],
      },
      {
        calls: [
          sh(
            5,
            `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: @.txt\n+then more\n*** End Patch\nEOF\necho "after @"`,
            {},
            { login: false },
          ),
        ],
      },
      { calls: [sh(6, 'echo @', {}, { shell: '/bin/sh', login: false })] },
      { text: 'Edits are done.' },
    ],
    { files: { 'old.txt': 'old\n', 'gone.txt': 'bye\n' } },
  ),

  repeat: one('The same command three times; the second run fails.', 'Count to three.', [
    { calls: [{ ...counter(), result: 'count=1' }] },
    { calls: [{ ...counter(), result: 'count=2', error: true }] },
    { calls: [{ ...counter(), result: 'count=3' }] },
    { text: 'Counted.' },
  ]),

  'long-running': one(
    'A yielded command polled to its end, one stopped with Ctrl-C, one still running at exit.',
    'Start the jobs.',
    [
      {
        text: 'Starting the build.',
        calls: [sh(1, 'echo begin @; sleep 3; echo end @', { min_ms: 3000 }, { yield_time_ms: 700 })],
      },
      { calls: [sh(2, 'echo @')] },
      { calls: [poll(3, 1, { result: 'end m-001' })] },
      {
        text: 'Starting a watcher.',
        calls: [sh(4, 'echo watch @; sleep 30', { error: true, min_ms: 700 }, { yield_time_ms: 700, tty: true })],
      },
      { calls: [poll(5, 4, {}, { chars: '\u0003', yield_time_ms: 1000 })] },
      {
        text: 'Starting a server.',
        calls: [sh(6, 'echo serve @; sleep 30', { error: true, min_ms: 700 }, { yield_time_ms: 700 })],
      },
      { calls: [sh(7, 'echo @')] },
      { text: 'The server is left running.' },
    ],
  ),

  mcp: one(
    'Tool search, then MCP calls: one succeeds, one returns isError.',
    'Look up my notes.',
    [
      { calls: [findTools(1, 'notes lookup explode')] },
      { text: 'Looking up.', calls: [mcp(2, 'lookup', { min_ms: 300 })] },
      { calls: [mcp(3, 'explode', { error: true, result: 'exploded on m-003' })] },
      { text: 'One note found.' },
    ],
    { mcp: true },
  ),

  todo: one(
    'The plan tool, called twice.',
    'Plan, then work.',
    [
      { calls: [plan(1, 'in_progress', 'pending')] },
      { calls: [sh(2, 'echo @')] },
      { calls: [plan(3, 'completed', 'completed')] },
      { text: 'The plan is complete.' },
    ],
    { toml: '[tools.update_plan]\nenabled = true' },
  ),

  'web-search': one(
    'Provider-side searches inside a request.',
    'Search the web.',
    [
      { text: 'Found something.', calls: [search(1, 'trace formats @'), sh(2, 'echo @')] },
      { text: 'The page confirms it.', calls: [fn(3, 'web_search', { type: 'open_page', url: 'https://example.com/m-003' })] },
    ],
    { toml: 'web_search = "live"' },
  ),

  'code-mode': one(
    'Code mode: scripts with one, three parallel and mixed nested calls, one with none, one that throws.',
    'Work through scripts.',
    [
      { reasoning: 'A script will do.', text: 'Running a script.', calls: [script([sh(10, 'echo @')])] },
      { calls: [script(threeSleeps, { parallel: true })] },
      {
        calls: [
          script([
            sh(4, 'pwd; echo @', {}, { workdir: `${APP}/client-a` }),
            patch(5, '*** Add File: @.txt\n+hi'),
            mcp(6, 'lookup', { min_ms: 300 }),
            sh(7, 'echo @; exit 2', { error: true }, { workdir: 'client b é' }),
          ]),
        ],
      },
      { calls: [{ name: 'exec', marker: m(8), input: 'text("m-008 " + 6 * 7);', result: 'm-008 42', nested: [] }] },
      { calls: [script([sh(9, 'echo @')], { after: '\nthrow new Error("boom");', error: true, result: 'boom' })] },
      { text: 'Scripts are done.' },
    ],
    { since: '0.151', codeMode: true, mcp: true, files: DIRS },
  ),

  'code-mode-long-running': one(
    'Code mode: a polled command, a yielded script resumed with wait, a command still running at exit.',
    'Start the jobs.',
    [
      {
        calls: [script([sh(1, 'echo begin @; sleep 3; echo end @', { min_ms: 3000 }, { yield_time_ms: 700 })], { min_ms: 700 })],
      },
      { calls: [script([poll(2, 1, { result: 'end m-001' })])] },
      {
        calls: [
          script([sh(3, 'sleep 2; echo @', { min_ms: 2000 }), sh(4, 'echo @')], {
            pragma: { yield_time_ms: 500 },
            result: 'cell ID',
            min_ms: 500,
          }),
        ],
      },
      { calls: [waitCell(5, 3, { result: 'm-004' })] },
      { calls: [script([sh(6, 'echo serve @; sleep 30', { error: true, min_ms: 700 }, { yield_time_ms: 700 })])] },
      { calls: [script([sh(7, 'echo @')])] },
      { text: 'The server is left running.' },
    ],
    { since: '0.170', codeMode: true },
  ),
};
