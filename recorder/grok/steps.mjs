// Grok's tool calls. For a background command, `result` and `error` describe the immediate reply, and `min_ms` the command.
import { APP, call } from '../shared/steps.mjs';
/** @import { Call, Json } from '../shared/types.mjs' */

/** @type {(command: string, result: string | null, more?: Partial<Call>, args?: Json) => Call} */
export const sh = (command, result, more, args) =>
  call(
    'run_terminal_command',
    { command, description: 'Run a step', ...args },
    { result, cwd: APP, background: args?.background, ...more },
  );

/** @type {(marker: string) => Call} */
export const echo = (marker) => sh(`echo ${marker}`, marker);

/** @type {(marker: string, ms: number) => Call} */
export const slow = (marker, ms) => sh(`sleep ${ms / 1000}; echo ${marker}`, marker, { min_ms: ms });

/** A command for a signal to interrupt. @type {(marker: string) => Call} */
export const hang = (marker) => sh(`echo ${marker}; touch ~/kill-now; sleep 5`, null);

/** Starts a child, such as sub-1. @type {(child: string, marker: string, result: string | null, args?: Json) => Call} */
export function spawn(child, marker, result, args) {
  const task = { prompt: `[${child}] Do your part, ${marker}.`, description: `Child ${child}`, background: false, ...args };
  return call('spawn_subagent', task, { result, background: args?.background });
}

/**
 * Waits for what the call marked `of` started. Grok ignores `note`, which carries the marker.
 * @type {(marker: string, of: string, timeout_ms: number, result?: string) => Call}
 */
export const wait = (marker, of, timeout_ms, result) =>
  call('get_command_or_subagent_output', { note: marker, task_ids: [`{{id:${of}}}`], timeout_ms }, { result });

/** @type {(marker: string, of: string) => Call} */
export const kill = (marker, of) => call('kill_command_or_subagent', { note: marker, task_id: `{{id:${of}}}` });

/** @type {(tool: string, key: string, more?: Partial<Call>) => Call} */
export const mcp = (tool, key, more) => call('use_tool', { tool_name: `demo__${tool}`, tool_input: { key } }, more);
