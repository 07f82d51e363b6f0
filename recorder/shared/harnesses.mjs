import claude from '../claude/harness.mjs';
import codex from '../codex/harness.mjs';
import grok from '../grok/harness.mjs';
import opencode from '../opencode/harness.mjs';

/** @type {Record<string, import('./types.mjs').Harness>} */
export const harnesses = { codex, claude, opencode, grok };
