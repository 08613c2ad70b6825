// Written by `foldmem install --fold`, and removed by `foldmem uninstall`.
// When Claude Code compacts, this gives it foldmem's map and the latest turns, so that it asks for no summary.
const COMMAND = ["foldmem", "hook", "HOST"]
const TIMEOUT = 30_000
const UNFOLD_CALL = 'the tool mcp__foldmem__unfold with {"handle": "HANDLE"}'

const bytesOf = (value) => new TextEncoder().encode(JSON.stringify(value)).length

const asEntry = ({ role, text, toolUses, toolResults = [], handle }) => ({
  role: toolResults.length ? "tool" : role,
  id: handle,
  text,
  calls: toolUses.map((call) => call.tool_use_id),
  answers: toolResults.map((result) => result.tool_use_id),
  bytes: bytesOf([text, toolUses.map((call) => call.input), toolResults.map((result) => result.text)]),
})

// A block of thinking comes as an empty row. Its signature covers the turns before it, so none survives a fold.
const isThinking = (row) => row.role === "assistant" && !row.text && !row.toolUses.length

async function folded($, { messages, agentId }) {
  const session = await $.session.id()
  const request = {
    session_id: agentId ? `${session}/agent-${agentId}` : session,
    cwd: await $.session.cwd(),
    occasion: "compaction",
    unfold_call: UNFOLD_CALL,
    entries: messages.map(asEntry),
  }
  const { stdout } = await $.process.run(COMMAND, { stdin: JSON.stringify(request), timeoutMs: TIMEOUT })
  const { text, carried, start } = JSON.parse(stdout)
  if (!text) return undefined
  const kept = messages.filter((row, index) => (index >= start || carried.includes(index)) && !isThinking(row))
  return { messages: [{ role: "user", text, toolUses: [] }, ...kept] }
}

export function register(on) {
  on("session.compact", async ($, event, next) => {
    // `/compact keep the test plan` asks for a summary, and gets one.
    if (event.instructions?.trim()) return next(event)
    if (event.trigger === "precompute") return { skip: "foldmem folds when the context is full" }
    return (await folded($, event).catch(() => undefined)) ?? next(event)
  })
}
