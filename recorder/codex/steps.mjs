// Codex's tool calls. The number `n` becomes the marker m-00n, and a lone "@" in a command or a patch stands for that marker.
import path from 'node:path';
import { APP, call } from '../shared/steps.mjs';
/** @import { Call, Json } from '../shared/types.mjs' */

/** @type {(n: number) => string} */
export const m = (n) => `m-${String(n).padStart(3, '0')}`;

/** @type {(n: number, text: string) => string} */
const mark = (n, text) => text.replace(/(?<!@)@(?!@)/g, m(n));

/** @type {(n: number, name: string, args: Json, more?: Partial<Call>) => Call} */
export const fn = (n, name, args, more) => call(name, args, { marker: m(n), ...more });

/** @type {(n: number, cmd: string, more?: Partial<Call>, args?: Json) => Call} */
export const sh = (n, cmd, more, args) =>
  fn(n, 'exec_command', { cmd: mark(n, cmd), ...args }, { result: m(n), cwd: path.resolve(APP, args?.workdir ?? '.'), ...more });

/**
 * Polls the command of call `of`. Codex ignores `note`, which carries the marker.
 * @type {(n: number, of: number, more?: Partial<Call>, args?: Json) => Call}
 */
export const poll = (n, of, more, args) =>
  fn(n, 'write_stdin', { session_id: `$SESSION:${m(of)}`, chars: '', yield_time_ms: 10000, note: m(n), ...args }, more);

/** Waits for the script of call `of`. @type {(n: number, of: number, more?: Partial<Call>) => Call} */
export const waitCell = (n, of, more) => fn(n, 'wait', { cell_id: `$CELL:${m(of)}`, yield_time_ms: 10000, note: m(n) }, more);

/** @type {(n: number, body: string, more?: Partial<Call>) => Call} */
export const patch = (n, body, more) => ({
  marker: m(n),
  name: 'apply_patch',
  input: mark(n, `*** Begin Patch\n${body}\n*** End Patch\n`),
  ...more,
});

/** @type {(n: number, tool: string, more?: Partial<Call>) => Call} */
export const mcp = (n, tool, more) =>
  fn(n, tool, { key: m(n) }, { namespace: 'mcp__notes', result: `value of ${m(n)}`, ...more });

/** @type {(n: number, ...statuses: string[]) => Call} */
export const plan = (n, ...statuses) =>
  fn(
    n,
    'update_plan',
    { explanation: m(n), plan: statuses.map((status, i) => ({ step: `Step ${i + 1}`, status })) },
    { result: 'Plan updated' },
  );

/** @type {(n: number, query: string) => Call} */
export const search = (n, query) => fn(n, 'web_search', { type: 'search', query: mark(n, query) });

/** @type {(n: number, query: string) => Call} */
export const findTools = (n, query) => fn(n, 'tool_search', { query: `${query} ${m(n)}`, limit: 5 });

const V1 = { namespace: 'multi_agent_v1' };
const V2 = { namespace: 'collaboration' };

/** @type {(n: number, child: number) => string} */
const task = (n, child) => `TASK-${child}: do your part (${m(n)})`;

/** A wait takes no free text, so its timeout is the marker. @type {(n: number, args: Json, more: Partial<Call>) => Call} */
const waitAgent = (n, args, more) => fn(n, 'wait_agent', { ...args, timeout_ms: 30000 + n }, { marker: `${30000 + n}`, ...more });

/** @type {(n: number, child: number, args?: Json) => Call} */
export const spawnV1 = (n, child, args) =>
  fn(n, 'spawn_agent', { message: task(n, child), ...args }, { ...V1, result: 'agent_id' });

/** @type {(n: number, of: number, result: string) => Call} */
export const waitV1 = (n, of, result) => waitAgent(n, { targets: [`$AGENT:${m(of)}`] }, { ...V1, result });

/** @type {(n: number, child: number, task_name: string, fork_turns: string) => Call} */
export const spawnV2 = (n, child, task_name, fork_turns) =>
  fn(n, 'spawn_agent', { task_name, message: task(n, child), fork_turns }, { ...V2, result: task_name });

/** @type {(n: number) => Call} */
export const waitV2 = (n) => waitAgent(n, {}, V2);

/** @type {(n: number, target: string) => Call} */
export const followUpV2 = (n, target) => fn(n, 'followup_task', { target, message: `One more thing (${m(n)})` }, V2);

/**
 * Code mode: one `exec` call, whose JavaScript makes the nested calls.
 * @type {(nested: Call[], options?: Partial<Call> & {parallel?: boolean, pragma?: Json, after?: string}) => Call}
 */
export function script(nested, { parallel, pragma, after = '', ...more } = {}) {
  const calls = nested.map(
    ({ namespace, name, input, args }) => `tools.${namespace ? `${namespace}__` : ''}${name}(${JSON.stringify(input ?? args)})`,
  );
  const body = parallel
    ? `for (const r of await Promise.all([\n  ${calls.join(',\n  ')}\n])) text(r);`
    : calls.map((code) => `text(await ${code});`).join('\n');
  const input = `${pragma ? `// @exec: ${JSON.stringify(pragma)}\n` : ''}${body}${after}`;
  const times = nested.map((inner) => inner.min_ms ?? 0);
  const min_ms = parallel ? Math.max(...times) : times.reduce((a, b) => a + b);
  return { name: 'exec', marker: nested[0].marker, input, nested, result: nested.at(-1)?.result, min_ms, ...more };
}
