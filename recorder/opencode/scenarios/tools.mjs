// Each kind of tool.
import { APP, COUNT, one } from '../../shared/steps.mjs';
import { bash, tool } from '../steps.mjs';
/** @import { Scenario } from '../../shared/types.mjs' */

const clients = { 'client-a/name.txt': 'alpha\n', 'client-b/name.txt': 'beta\n' };

/** @type {Record<string, Scenario>} */
export default {
  cwd: one(
    'absolute workdir, relative workdir, none, and a cd inside the command',
    'Check both clients.',
    [
      { calls: [bash('m-001', 'echo m-001; pwd', { workdir: `${APP}/client-a`, result: 'client-a' })] },
      { calls: [bash('m-002', 'echo m-002; pwd', { workdir: 'client-b', result: 'client-b' })] },
      { calls: [bash('m-003', 'cd client-a && echo m-003 && pwd')] },
      { calls: [bash('m-004', 'echo m-004; pwd')] },
      { text: 'Both clients checked.' },
    ],
    { files: clients },
  ),

  edit: one('write, edit, heredoc, nested quotes, grep, glob', 'Create and change some files.', [
    { calls: [tool('write', 'm-001', { filePath: `${APP}/a.txt`, content: 'first m-001\nline two\n' })] },
    { calls: [tool('edit', 'm-002', { filePath: `${APP}/a.txt`, oldString: 'line two', newString: 'second m-002' })] },
    { calls: [bash('m-003', `cat > b.txt <<'EOF'\nm-003 "quoted" $HOME \\n it's\nEOF\ncat b.txt`)] },
    { calls: [bash('m-004', `sh -c 'echo "m-004 '\\''inner'\\'' \\"deep\\""'`)] },
    {
      calls: [
        tool('grep', 'm-005', { pattern: 'm-005|second' }, { result: 'a.txt' }),
        tool('glob', 'm-006', { pattern: '{m-006,b}.txt' }, { result: 'b.txt' }),
      ],
    },
    { text: 'Files written.' },
  ]),

  patch: one(
    'a model id containing gpt-5 is offered apply_patch in place of write and edit',
    'Add a file with a patch.',
    [
      {
        calls: [
          tool(
            'apply_patch',
            'm-001',
            { patchText: '*** Begin Patch\n*** Add File: c.txt\n+hello m-001\n*** End Patch' },
            { result: 'c.txt', nameIn2: 'patch' },
          ),
        ],
      },
      { text: 'Patched.' },
    ],
    { args: ['--model', 'mock/gpt-5-mock'] },
  ),

  repeat: one('the same command three times with different results; the provider reuses one call id', 'Count to three.', [
    ...[1, 2, 3].map((n) => ({ calls: [bash(null, COUNT, { id: 'call_0', result: `count=${n}` })] })),
    { text: 'Counted to three.' },
  ]),

  'long-running': one('a shell-backgrounded job polled to its end, then a command that hits its timeout', 'Run the slow jobs.', [
    { calls: [bash('m-001', '(sleep 2; echo job-done > job.log) > /dev/null 2>&1 & echo m-001 started')] },
    { calls: [bash('m-002', 'echo m-002; until [ -f job.log ]; do sleep 0.2; done; cat job.log', { result: 'job-done' })] },
    { calls: [bash('m-003', 'echo m-003; sleep 30', { timeout: 1500, error: true, min_ms: 1500 })] },
    { text: 'One finished, one timed out.' },
  ]),

  mcp: one(
    'stdio MCP server my_notes: one result, one isError',
    'Look up my notes.',
    [
      { calls: [tool('my_notes_lookup_note', 'm-001', { key: 'm-001' }, { result: 'note for m-001' })] },
      { calls: [tool('my_notes_explode', 'm-002', { key: 'm-002' }, { result: 'exploded on m-002', error: true })] },
      { text: 'Found one note.' },
    ],
    { mcp: true, before: '2' },
  ),

  todo: one('todowrite twice, and webfetch against the mock (404)', 'Plan the work.', [
    {
      calls: [
        tool(
          'todowrite',
          'm-001',
          {
            todos: [
              { content: 'Fetch m-001', status: 'in_progress', priority: 'high' },
              { content: 'Report', status: 'pending', priority: 'low' },
            ],
          },
          { result: 'm-001' },
        ),
      ],
    },
    {
      calls: [tool('webfetch', 'm-002', { url: 'http://127.0.0.1:4010/m-002', format: 'text' }, { error: true, result: '404' })],
    },
    {
      calls: [
        tool(
          'todowrite',
          'm-003',
          { todos: [{ content: 'Fetch m-003', status: 'completed', priority: 'high' }] },
          { result: 'm-003' },
        ),
      ],
    },
    { text: 'Plan done.' },
  ]),

  'mcp-code': one(
    'MCP tools called from inside the execute tool',
    'Look up my notes.',
    [
      { calls: [bash('m-000', 'sleep 2; echo m-000')] },
      {
        calls: [
          tool(
            'execute',
            'm-001',
            {
              code: 'return [await tools.my_notes.lookup_note({ key: "m-001" }), await tools.my_notes.lookup_note({ key: "again" })]',
            },
            { result: 'note for m-001' },
          ),
        ],
      },
      {
        calls: [
          tool(
            'execute',
            'm-002',
            { code: 'return await tools.my_notes.explode({ key: "m-002" })' },
            { result: 'exploded on m-002', error: true },
          ),
        ],
      },
      { text: 'Found one note.' },
    ],
    { mcp: true, since: '2' },
  ),
};
