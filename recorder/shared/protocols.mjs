// The pieces of the providers' protocols that more than one harness speaks.
import { setTimeout as sleep } from 'node:timers/promises';
import { halves } from './model.mjs';
/** @import { Send } from './model.mjs' */
/** @import { Json, Usage } from './types.mjs' */

/** An Anthropic content block as it opens, and the deltas that fill it. @type {(block: Json) => [Json, Json[]]} */
function split(block) {
  if (block.type === 'text') return [{ ...block, text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (block.type === 'thinking') {
    const deltas = halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
    return [{ ...block, thinking: '', signature: '' }, [...deltas, { type: 'signature_delta', signature: block.signature }]];
  }
  if (!block.input) return [block, []];
  const deltas = halves(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }));
  return [{ ...block, input: {} }, deltas];
}

/** Streams Anthropic content blocks, with a pause of `gap` ms after each. @type {(send: Send, blocks: Json[], gap?: number) => Promise<void>} */
export async function streamBlocks(send, blocks, gap) {
  for (const [index, block] of blocks.entries()) {
    const [content_block, deltas] = split(block);
    send('content_block_start', { index, content_block });
    for (const delta of deltas) send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
    if (gap || index < blocks.length - 1) await sleep(gap ?? 25);
  }
}

/** Anthropic counts cached tokens beside the input, not in it. @type {(usage: Usage) => Json} */
export const anthropicInput = ({ input, cached, cache_write }) => ({
  input_tokens: input - cached - cache_write,
  cache_creation_input_tokens: cache_write,
  cache_read_input_tokens: cached,
});

/** Usage in OpenAI's Responses API. @type {(usage: Usage) => Json} */
export const responsesUsage = ({ input, cached, cache_write, output, reasoning }) => ({
  input_tokens: input,
  input_tokens_details: { cached_tokens: cached, cache_write_tokens: cache_write },
  output_tokens: output,
  output_tokens_details: { reasoning_tokens: reasoning },
  total_tokens: input + output,
});
