// The three APIs that the hosts speak. `read` gives a request's tools and results; `stream` gives a reply's events.
// A reply is `{ text }` or `{ name, namespace, input }`, with the tokens that it claims to have taken.

const typed = (type, data = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
const textOf = (content) => (Array.isArray(content) ? content.map(({ text }) => text ?? "").join("\n") : content);

const anthropic = {
  path: /\/v1\/messages$/,
  read: ({ messages, tools = [] }) => ({
    tools: tools.map(({ name }) => ({ name })),
    results: messages
      .flatMap(({ content }) => (Array.isArray(content) ? content : []))
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => textOf(content)),
  }),
  stream({ text, name, input, tokens }, id, { model }) {
    const usage = { input_tokens: tokens.input, output_tokens: 1 };
    const [content_block, delta] = name
      ? [
          { type: "tool_use", id: `toolu_${id}`, name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    const stop_reason = name ? "tool_use" : "end_turn";
    return [
      typed("message_start", {
        message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
      }),
      typed("content_block_start", { index: 0, content_block }),
      typed("content_block_delta", { index: 0, delta }),
      typed("content_block_stop", { index: 0 }),
      typed("message_delta", { delta: { stop_reason }, usage: { output_tokens: tokens.output } }),
      typed("message_stop"),
    ];
  },
  error: (status, message) => ({
    type: "error",
    error: { type: { 401: "authentication_error", 429: "rate_limit_error" }[status] ?? "api_error", message },
  }),
};

const openai = {
  path: /\/v1\/responses$/,
  read: ({ input, tools = [] }) => ({
    tools: tools.flatMap((tool) =>
      tool.type === "namespace"
        ? tool.tools.map(({ name }) => ({ name, namespace: tool.name }))
        : { name: tool.name ?? tool.type },
    ),
    results: input.filter(({ type = "" }) => type.endsWith("_output")).map(({ output }) => textOf(output)),
  }),
  stream({ text, name, namespace, input, tokens }, id) {
    const call = { id: `fc_${id}`, call_id: `call_${id}`, name, namespace };
    let item = { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] };
    if (typeof input === "string") item = { type: "custom_tool_call", ...call, input };
    else if (name) item = { type: "function_call", ...call, arguments: JSON.stringify(input) };
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
    };
    return [
      typed("response.created", { response: { id: `resp_${id}` } }),
      typed("response.output_item.done", { output_index: 0, item }),
      typed("response.completed", { response: { id: `resp_${id}`, usage } }),
    ];
  },
  error: (status, message) => ({ error: { message, code: status === 429 ? "rate_limit_exceeded" : null } }),
};

const google = {
  path: /:streamGenerateContent$/,
  read: ({ contents, tools = [] }) => ({
    tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => ({ name }))),
    results: contents
      .flatMap(({ parts }) => parts)
      .flatMap(({ functionResponse }) => (functionResponse ? Object.values(functionResponse.response).join("\n") : [])),
  }),
  stream({ text, name, input, tokens }) {
    const content = { role: "model", parts: [name ? { functionCall: { name, args: input } } : { text }] };
    const usageMetadata = {
      promptTokenCount: tokens.input,
      candidatesTokenCount: tokens.output,
      totalTokenCount: tokens.input + tokens.output,
    };
    return [`data: ${JSON.stringify({ candidates: [{ content, finishReason: "STOP" }], usageMetadata })}\n\n`];
  },
  error: (code, message) => ({
    error: { code, message, status: { 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED" }[code] ?? "UNAVAILABLE" },
  }),
};

export const wireFormats = [anthropic, openai, google];
