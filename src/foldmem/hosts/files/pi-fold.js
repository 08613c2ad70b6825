// Before each request, this replaces old messages with foldmem's map. Pi's own history stays whole.
const RESERVED_TOKENS = 16_384 // By default, Pi compacts when less than this is free.
const ROLES = { assistant: "assistant", toolResult: "tool" } // It sends all others in the user's name.

function blocksOf({ content, summary, command, output }) {
  if (Array.isArray(content)) return content
  return [{ type: "text", text: content ?? summary ?? `${command}\n${output}` }]
}

const bytesOf = (block) => (block.type === "image" ? ATTACHMENT_BYTES : jsonBytes([block.text, block.thinking, block.arguments]))

function asEntry(message) {
  const blocks = blocksOf(message)
  const ofType = (type) => blocks.filter((block) => block.type === type)
  const calls = ofType("toolCall").map((block) => block.id)
  const answers = message.role === "toolResult" ? [message.toolCallId] : []
  const time = message.role === "custom" ? "" : message.timestamp // An extension's message is dated anew when it is saved.
  return {
    role: ROLES[message.role] ?? "user",
    fingerprint: [message.role, time, ...calls, ...answers].join(" "),
    text: ofType("text").map((block) => block.text).join("\n").slice(0, TEXT_START_CHARS),
    calls,
    answers,
    bytes: blocks.reduce((sum, block) => sum + bytesOf(block), 0),
  }
}

function withoutSignedThinking(message) {
  if (message.role !== "assistant" || !/anthropic|claude/.test(`${message.api} ${message.model}`)) return message
  return { ...message, content: message.content.filter((block) => block.type !== "thinking") }
}

function usedTokens(messages) {
  const usage = messages.findLast((message) => message.role === "assistant")?.usage
  return usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0
}

async function folded({ messages }, { cwd, model, sessionManager }) {
  const cut = await cutFor({
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
    cwd,
    unfold_call: 'the tool mcp__foldmem__unfold with {"handle": "HANDLE"}',
    limit: model?.contextWindow > RESERVED_TOKENS ? model.contextWindow - RESERVED_TOKENS : undefined,
    used_tokens: usedTokens(messages),
    entries: messages.map(asEntry),
  })
  if (!cut.text) return undefined
  const map = { role: "user", content: cut.text, timestamp: messages[0].timestamp }
  return { messages: [map, ...kept(messages, cut, withoutSignedThinking)] }
}

export default function (pi) {
  pi.on("context", (event, context) => folded(event, context).catch(() => undefined))
}
