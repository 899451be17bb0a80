// The model APIs that the agents speak, cut down to one streamed reply that is either a tool call or the final text.
// `history` lists what the user's side has said so far: { prompt } or { id, output, isError }.
export const FINAL_TEXT = 'MOCK_DONE';

const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('');

const anthropic = {
  path: '/v1/messages',
  tools(body) {
    const last = textOf(body.messages.findLast(({ role }) => role === 'user')?.content);
    // A request to compact offers the tools too, but wants text.
    if (last.includes('<summary>') && !last.includes('task-notification')) return [];
    return (body.tools ?? []).map(({ name }) => name);
  },
  history: (body) =>
    body.messages
      .filter(({ role }) => role === 'user')
      .flatMap(({ content }) => (typeof content === 'string' ? [{ text: content }] : content))
      .map((block) =>
        block.type === 'tool_result'
          ? { id: block.tool_use_id, output: textOf(block.content), isError: Boolean(block.is_error) }
          : { prompt: block.text?.includes('<task-notification>') ? '' : (block.text ?? '') },
      ),
  reply(call, serial, body) {
    const usage = { input_tokens: 10, output_tokens: 10 };
    const message = { id: `msg_${serial}`, type: 'message', role: 'assistant', model: body.model, usage };
    const stop_reason = call ? 'tool_use' : 'end_turn';
    const block = call ? { type: 'tool_use', id: call.id, name: call.name, input: {} } : { type: 'text', text: '' };
    if (!body.stream) {
      return {
        ...message,
        stop_reason,
        content: [{ ...block, ...(call ? { input: call.input } : { text: FINAL_TEXT }) }],
      };
    }
    const delta = call
      ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
      : { type: 'text_delta', text: FINAL_TEXT };
    return [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
      { type: 'message_stop' },
    ];
  },
};

const responses = {
  path: '/responses',
  tools: (body) => (body.tools ?? []).map((tool) => tool.name ?? tool.type),
  history: (body) =>
    body.input.map((item) =>
      item.type?.endsWith('_call_output')
        ? { id: item.call_id, output: textOf(item.output) }
        : { prompt: item.role === 'user' ? textOf(item.content) : '' },
    ),
  reply(call, serial) {
    const id = `resp_${serial}`;
    const item = call
      ? {
          type: 'function_call',
          call_id: call.id,
          name: call.name,
          namespace: call.namespace,
          arguments: JSON.stringify(call.input),
        }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: FINAL_TEXT }] };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', output_index: 0, item: { id: `item_${serial}`, ...item } },
      { type: 'response.completed', response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
    ];
  },
};

const chat = {
  path: '/chat/completions',
  tools: (body) => (body.tools ?? []).map((tool) => tool.function.name),
  history: (body) =>
    body.messages.map(({ role, content, tool_call_id }) =>
      role === 'tool'
        ? { id: tool_call_id, output: textOf(content) }
        : { prompt: role === 'user' ? textOf(content) : '' },
    ),
  reply(call, serial) {
    const head = { id: `chat_${serial}`, object: 'chat.completion.chunk', created: 0, model: 'mock' };
    const invoked = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const delta = call
      ? { tool_calls: [{ index: 0, id: call.id, type: 'function', function: invoked }] }
      : { content: FINAL_TEXT };
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    return [
      { ...head, choices: [{ index: 0, delta: { role: 'assistant', ...delta }, finish_reason: null }] },
      { ...head, choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }], usage },
      '[DONE]',
    ];
  },
};

const gemini = {
  path: ':streamGenerateContent',
  tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
  history: (body) =>
    body.contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) => parts)
      .map(({ text = '', functionResponse: result }) =>
        result
          ? { id: result.id, output: result.response.output ?? JSON.stringify(result.response) }
          : { prompt: text },
      ),
  reply(call) {
    const part = call ? { functionCall: { id: call.id, name: call.name, args: call.input } } : { text: FINAL_TEXT };
    const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }];
  },
};

export const DIALECTS = [anthropic, responses, chat, gemini];

/** Each agent's shell tool, and the input that makes it run a command. */
export const SHELL_TOOLS = {
  Bash: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd, yield_time_ms: 30_000 }),
  bash: (command) => ({ command, description: 'test step' }),
  run_shell_command: (command) => ({ command }),
};
