// Finds Grok's built-in prose in the files of a session.
import { SYSTEM_PROMPT, replaceStrings } from '../shared/scrub.mjs';

/** @type {(text: string) => string} */
function shorten(text) {
  if (text.length < 200) return text;
  if (/^You are (a |an )?Grok/.test(text)) return SYSTEM_PROMPT;
  return text
    .replace(/<rules>[^]*?<\/rules>/g, '<rules>\n[built-in rules omitted]\n</rules>')
    .replace(/The following (workflows|skills) are available[^]*?(?=\n<\/system-reminder>)/g, '[list of $1 omitted]')
    .replace(/To use MCP tools, you MUST[^]*?(?=\n<\/system-reminder>)/g, '[MCP instructions omitted]')
    .replace(/This session was forked from[^]*?(?=\n<\/system-reminder>)/g, '[fork notice omitted]');
}

/** @type {(file: string, data: Buffer) => string | Buffer} */
export function scrub(file, data) {
  if (file.endsWith('system_prompt.txt')) return SYSTEM_PROMPT;
  if (file.endsWith('tool_definitions.json'))
    return String(data).replace(/("description": )"[^"\\]*(?:\\.[^"\\]*)*"/g, '$1"[omitted]"');
  return /\.jsonl?$/.test(file) ? replaceStrings(String(data), shorten) : data;
}
