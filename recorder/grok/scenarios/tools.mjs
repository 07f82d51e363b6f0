// Each kind of tool.
import { APP, COUNT, call, one } from '../../shared/steps.mjs';
import { echo, kill, mcp, sh, spawn, wait } from '../steps.mjs';
/** @import { Call, Scenario } from '../../shared/types.mjs' */

/** @type {(n: number) => Call} */
const counter = (n) => sh(COUNT, `count=${n}`);

/** @type {Record<string, Scenario>} */
export default {
  cwd: {
    description: 'the shell tool has no cwd argument: `cd` inside a command, and a subagent given another cwd',
    runs: [{ prompt: 'Look at both clients.' }],
    agents: {
      main: [
        { calls: [sh('cd client-a && echo m-001 $PWD', `m-001 ${APP}/client-a`)] },
        { calls: [sh('echo m-002 $PWD', `m-002 ${APP}\n`)] },
        { calls: [spawn('sub-1', 'm-003', 'Child finished', { cwd: `${APP}/client-b` })] },
        { text: 'Seen both.' },
      ],
      'sub-1': [
        { calls: [sh('echo m-004 $PWD', `m-004 ${APP}/client-b`, { cwd: `${APP}/client-b` })] },
        { text: 'Child finished.' },
      ],
    },
    files: { 'client-a/a.txt': 'a\n', 'client-b/b.txt': 'b\n' },
  },

  edit: one(
    'write, read, search_replace, heredoc, nested quotes, grep, list_dir',
    'Edit some files.',
    [
      { text: 'Writing.', calls: [call('write', { file_path: `${APP}/m-001.txt`, content: 'one\ntwo\n' })] },
      { calls: [call('read_file', { target_file: 'm-002.txt' }, { result: 'alpha' })] },
      { calls: [call('search_replace', { file_path: 'notes.txt', old_string: 'draft', new_string: 'final m-003' })] },
      { calls: [sh(`cat > f.sh <<'EOF'\necho "m-004 $HOME" 'quoted' \\\n  done\nEOF\ncat f.sh`, 'm-004')] },
      { calls: [sh(`sh -c 'echo "m-005 it'"'"'s \\"nested\\""'`, 'm-005 it\'s "nested"')] },
      {
        calls: [
          call('grep', { pattern: 'm-006|alpha' }, { result: 'alpha' }),
          call('list_dir', { target_directory: 'm-007' }, { result: 'inner.txt' }),
        ],
      },
      { text: 'Edited.' },
    ],
    { files: { 'm-002.txt': 'alpha\nbeta\n', 'notes.txt': 'a draft note\n', 'm-007/inner.txt': 'x\n' } },
  ),

  repeat: one('the same command three times with different results', 'Count three times.', [
    { calls: [counter(1)] },
    { calls: [counter(2)] },
    { calls: [counter(3)] },
    { text: 'Counted to three.' },
  ]),

  'long-running': one(
    'a background command polled to its end, one killed, one timed out, one moved to the background after 15 s',
    'Run the slow jobs.',
    [
      { calls: [sh('echo m-001 begin; sleep 2; echo m-001 end', null, { min_ms: 2000 }, { background: true })] },
      { calls: [wait('m-002', 'm-001', 0)] },
      { calls: [wait('m-003', 'm-001', 10000, 'm-001 end')] },
      { calls: [sh('echo m-004; sleep 20', null, {}, { background: true })] },
      { calls: [kill('m-005', 'm-004')] },
      { calls: [sh('echo m-006; sleep 20', null, { min_ms: 1000 }, { background: true, timeout: 1000 })] },
      { calls: [wait('m-009', 'm-006', 10000, 'm-006')] },
      { calls: [sh('echo m-007 begin; sleep 17; echo m-007 end; exit 4', null, { min_ms: 17000, background: true })] },
      { calls: [wait('m-008', 'm-007', 10000, 'm-007 end')] },
      { text: 'The jobs are over.' },
    ],
  ),

  mcp: one(
    'MCP through search_tool and use_tool, one success and one tool error',
    'Use the demo server.',
    [
      { calls: [call('search_tool', { query: 'demo lookup m-001' }, { result: 'demo__lookup' })] },
      { calls: [mcp('lookup', 'm-002', { result: 'value of m-002', min_ms: 300 })] },
      { calls: [mcp('explode', 'm-003', { result: 'exploded on m-003', error: true, min_ms: 300 })] },
      { text: 'Lookup worked, explode failed.' },
    ],
    { mcp: true },
  ),

  todo: one('todo_write twice', 'Plan the work.', [
    {
      calls: [
        call('todo_write', {
          merge: false,
          todos: [
            { id: '1', content: 'First m-001', status: 'in_progress' },
            { id: '2', content: 'Second', status: 'pending' },
          ],
        }),
      ],
    },
    {
      calls: [
        call('todo_write', {
          todos: [
            { id: '1', status: 'completed' },
            { id: '2', content: 'Second m-002', status: 'completed' },
          ],
        }),
      ],
    },
    { text: 'Plan finished.' },
  ]),

  'web-search': one('server-side web search inside a response, with and without a local call after it', 'Search the web.', [
    { calls: [echo('m-001')] },
    {
      reasoning: 'I need to search.',
      search: { query: 'go releases m-002', url: 'https://example.com/go' },
      text: 'Found a page.',
      calls: [echo('m-003')],
    },
    { search: { query: 'otlp spec m-004', url: 'https://example.com/otlp' }, text: 'Search finished.' },
  ]),

  'web-search-client': one(
    'web_search as a local tool, which makes a side request of its own',
    'Search the web.',
    [
      { calls: [call('web_search', { query: 'go releases m-001' }, { result: 'Scripted side answer' })] },
      { text: 'Search finished.' },
    ],
    { backendSearch: false },
  ),
};
