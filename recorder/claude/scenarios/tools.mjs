// Each kind of tool.
import { APP, COUNT } from '../../shared/steps.mjs';
import { bash, echo, load, mcp, tool } from '../steps.mjs';
/** @import { Call, Scenario } from '../../shared/types.mjs' */

/** @type {(n: number) => Call} */
const count = (n) => bash(COUNT, `count=${n}`);

/** @type {Record<string, Scenario>} */
export default {
  cwd: {
    description: 'Calls start in different directories; cd persists between calls (cwd = where the call started)',
    files: { 'client-a/a.txt': 'a', 'client-b/b.txt': 'b' },
    runs: [{ prompt: 'Visit both clients.' }],
    agents: {
      main: [
        { calls: [bash('cd client-a && echo m-001', 'm-001')] },
        { calls: [bash('echo m-002; pwd', `${APP}/client-a`, { cwd: `${APP}/client-a` })] },
        {
          calls: [
            bash('cd ../client-b && touch new.txt && echo m-003', 'm-003', { cwd: `${APP}/client-a` }),
            bash('echo m-004; pwd', `${APP}/client-b`, { cwd: `${APP}/client-b` }),
          ],
        },
        { calls: [bash('cd /usr && echo m-005', 'm-005', { cwd: `${APP}/client-b` })] },
        { calls: [bash('echo m-006; pwd', APP)] },
        { text: 'Visited both.' },
      ],
    },
  },

  edit: {
    description: 'Write and Edit tools, a heredoc, nested quotes, a leading cd to the current directory',
    runs: [{ prompt: 'Create and change files.' }],
    agents: {
      main: [
        { calls: [tool('Write', { file_path: `${APP}/hello.txt`, content: 'hello m-001\nsecond line\n' }, 'hello.txt')] },
        {
          calls: [
            tool('Edit', { file_path: `${APP}/hello.txt`, old_string: 'second line', new_string: 'changed m-002' }, 'hello.txt'),
          ],
        },
        { calls: [bash(`cat > f.sh <<'EOF'\necho "it's $HOME" m-003\n\tback\\slash\nEOF\ncat f.sh`, 'm-003')] },
        { calls: [bash(`sh -c 'echo "a '"'"'b'"'"' m-004"'`, "a 'b' m-004")] },
        { calls: [bash(`cd ${APP} && echo m-005`, 'm-005')] },
        { text: 'Files written.' },
      ],
    },
  },

  repeat: {
    description: 'The same command three times with different results',
    runs: [{ prompt: 'Count three times.' }],
    agents: { main: [{ calls: [count(1)] }, { calls: [count(2)] }, { calls: [count(3)] }, { text: 'Counted to three.' }] },
  },

  'long-running': {
    description:
      'A background command polled to its end, one stopped, one moved to the background by its timeout whose exit starts a new turn',
    runs: [{ prompt: 'Run the slow jobs.' }],
    agents: {
      main: [
        {
          calls: [
            bash('echo m-001 started; sleep 2; echo m-001 ended', 'background', {
              args: { run_in_background: true },
              background_ms: 2000,
            }),
          ],
        },
        { calls: [bash('cat {{written to: (\\S+output)}} # m-002', 'm-001 started')] },
        { calls: [bash('sleep 2.5; cat {{written to: (\\S+output)}} # m-003', 'm-001 ended', { min_ms: 2500 })] },
        { calls: [bash('echo m-004; sleep 20', 'background', { args: { run_in_background: true } })] },
        { calls: [load('TaskStop')] },
        { calls: [tool('TaskStop', { task_id: '{{with ID: (\\w+)}}' }, 'stopped')] },
        { calls: [bash('echo m-005; sleep 4; echo m-005 ended', 'm-005 ended', { min_ms: 4000 })] },
        {
          calls: [
            bash('sleep 5; echo m-006; exit 4', 'moved to the background', {
              args: { timeout: 1000 },
              min_ms: 1000,
              background_ms: 5000,
            }),
          ],
        },
        { text: 'One job is still running.' },
        { text: 'The last job failed.' },
      ],
    },
  },

  mcp: {
    description: 'Stdio MCP server: success, failure, structured content, an oversized result',
    mcp: true,
    runs: [{ prompt: 'Use the demo database.' }],
    agents: {
      main: [
        { calls: [load('mcp__demo-db__lookup', 'mcp__demo-db__explode', 'mcp__demo-db__get__row')] },
        { text: 'Looking it up.', calls: [mcp('lookup', { key: 'm-001' }, 'value of m-001')] },
        { calls: [mcp('explode', { key: 'm-002' }, 'exploded on m-002', { error: true })] },
        { calls: [mcp('get__row', { key: 'm-003' }, 'm-003')] },
        { calls: [mcp('lookup', { key: 'm-004', repeat: 8000 }, 'tool-results')] },
        { text: 'Lookups done.' },
      ],
    },
  },

  todo: {
    description: 'Task list tools',
    runs: [{ prompt: 'Plan the work.' }],
    agents: {
      main: [
        { calls: [load('TaskCreate', 'TaskUpdate', 'TaskList')] },
        {
          calls: [
            tool('TaskCreate', { subject: 'First m-001', description: 'Do the first thing' }, 'm-001'),
            tool('TaskCreate', { subject: 'Second m-002', description: 'Do the second thing' }, 'm-002'),
          ],
        },
        { calls: [tool('TaskUpdate', { taskId: '1', status: 'completed', description: 'Done m-003' }, 'Updated')] },
        { calls: [tool('TaskList', {}, 'm-002')] },
        { text: 'Planned.' },
      ],
    },
  },

  'web-search': {
    description: 'WebSearch makes a model request of its own',
    runs: [{ prompt: 'Search the web.' }],
    agents: {
      main: [
        { calls: [load('WebSearch')] },
        { calls: [tool('WebSearch', { query: 'example m-001' }, 'example.com')] },
        { text: 'Found one page.' },
      ],
      search: [{ search: { query: 'example m-001', url: 'https://example.com/page' }, text: 'One result.' }],
    },
  },

  skill: {
    description: 'A skill loaded by the Skill tool, then by a /slash prompt; CLAUDE.md; hooks',
    files: {
      'CLAUDE.md': 'Project rule: be brief.\n',
      '.claude/skills/greet/SKILL.md': '---\nname: greet\ndescription: Greets people\n---\nGreet $ARGUMENTS warmly.\n',
    },
    settings: {
      hooks: Object.fromEntries(
        ['SessionStart', 'PostToolUse', 'Stop'].map((e) => [e, [{ hooks: [{ type: 'command', command: `echo hook-${e}` }] }]]),
      ),
    },
    runs: [{ prompt: 'Greet Ada.' }, { prompt: '/greet Bob', resume: true }],
    agents: {
      main: [
        { calls: [tool('Skill', { skill: 'greet', args: 'Ada m-001' }, 'greet')] },
        { calls: [echo('m-002')] },
        { text: 'Hello Ada.' },
        { text: 'Hello Bob.' },
      ],
    },
  },
};
