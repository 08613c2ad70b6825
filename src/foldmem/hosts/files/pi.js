// This passes Pi's events to foldmem's hook.
const unseen = (content) => ({ customType: "foldmem", content, display: false })

function hook(name, { cwd, sessionManager }, more) {
  const session = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile() }
  return send({ hook_event_name: name, cwd, ...session, ...more })
}

// With --no-session there is nothing to capture from.
const capture = async (name, context, more) => context.sessionManager.getSessionFile() && hook(name, context, more)

export default function (pi) {
  let hasStarted = false

  // The brief waits for the first prompt, so that Pi starts no slower, and a session that is only opened gains no entry.
  pi.on("session_start", () => {
    hasStarted = false
  })
  pi.on("before_agent_start", async ({ prompt }, context) => {
    if (prompt === undefined) return undefined // An extension has started this run.
    const brief = hasStarted ? "" : await hook("SessionStart", context)
    hasStarted = true
    const recalled = await hook("UserPromptSubmit", context, { prompt })
    const text = [brief, recalled].filter(Boolean).join("\n")
    return text ? { message: unseen(text) } : undefined
  })
  pi.on("tool_result", async ({ toolName, input, content, structuredContent, isError }, context) => {
    if (toolName !== "bash") return undefined
    const text = await hook("PostToolUse", context, shellCall(toolName, input, textOf(content), isError))
    return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined
  })
  pi.on("agent_end", async (_event, context) => void (await capture("Stop", context)))
  pi.on("session_compact", async (_event, context) => {
    const text = await capture("SessionStart", context, { source: "compact" })
    if (text) pi.sendMessage(unseen(text), { triggerTurn: false })
  })
  pi.on("session_shutdown", async (_event, context) => void (await capture("SessionEnd", context)))
}
