// This passes opencode's events to foldmem's hook. Its two versions share a command and a folder, but no interface.
const TURN_ENDS = ["session.execution.succeeded", "session.execution.failed", "session.execution.interrupted"]

const recoveries = new Map() // By session: what the model is told after a compaction, until the next prompt.

const hookIn = (cwd) => (name, session, more) => send({ hook_event_name: name, session_id: session, cwd, ...more })

async function atPrompt(hook, session, prompt, isSubagent) {
  await recoveries.get(session)
  recoveries.delete(session)
  return hook(isSubagent ? "SubagentStart" : "UserPromptSubmit", session, { prompt })
}

async function version1({ directory }) {
  const hook = hookIn(directory)
  const subagents = new Set()

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts?.length) return
      const prompt = textOf(parts.filter((part) => !part.synthetic))
      const text = await atPrompt(hook, sessionID, prompt, subagents.has(sessionID))
      // Parts are kept in the order of their ids.
      const id = `${parts.at(-1).id}foldmem`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    // After a compaction opencode goes on with no prompt. What is pushed here is not stored, so it is pushed each time.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = await recoveries.get(sessionID)
      if (text) system.push(text)
    },
    "experimental.session.compacting": async ({ sessionID }) => void (await hook("PreCompact", sessionID)),
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "bash" || typeof result?.output !== "string") return
      const text = await hook("PostToolUse", sessionID, shellCall(tool, args, result.output, result.metadata?.exit))
      if (text) result.output += `\n${text}`
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.FOLDMEM_HOST_SESSION = sessionID
    },
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID
      if (type === "session.created" && properties?.info?.parentID) subagents.add(properties.info.id)
      if (type === "session.idle") hook("Stop", session)
      if (type === "session.compacted") recoveries.set(session, hook("SessionStart", session, { source: "compact" }))
    },
    // Event handlers are not awaited, but this is.
    dispose: async () => void (await Promise.all(running)),
  }
}

// Version 2 stores a prompt's metadata with it, and neither shows nor sends that. So our text is kept there.
function addInjectedText({ messages }) {
  for (const [index, message] of messages.entries()) {
    const text = message.metadata?.foldmem
    if (text) messages[index] = { ...message, content: [...message.content, { type: "text", text }] }
  }
}

async function version2(context) {
  if (!context.session?.hook) return // Version 1 calls this too, with less.
  const hook = hookIn(context.location.directory)
  const working = new Set() // Events come from every folder that opencode has open, and these sessions are in ours.
  const compacted = new Set()

  // The event for a compaction's end may come after the next request, so the request itself looks for one.
  function noticeCompaction(session) {
    if (compacted.delete(session)) recoveries.set(session, hook("SessionStart", session, { source: "compact" }))
  }

  await context.session.hook("prompt", async (event) => {
    const { sessionID } = event
    const session = await context.session.get({ sessionID }).catch(() => ({}))
    noticeCompaction(sessionID)
    const text = await atPrompt(hook, sessionID, event.prompt.text, session.parentID)
    if (text) event.metadata = { ...event.metadata, foldmem: text }
  })
  await context.session.hook("context", async (request) => {
    working.add(request.sessionID)
    addInjectedText(request)
    noticeCompaction(request.sessionID)
    const text = await recoveries.get(request.sessionID)
    if (text) request.system.push({ type: "text", text })
  })
  await context.session.hook("generate", addInjectedText)
  await context.session.hook("compaction", async (request) => {
    working.add(request.sessionID)
    addInjectedText(request) // So that the request starts as the one before did, and the provider's cache holds.
    await hook("PreCompact", request.sessionID)
    compacted.add(request.sessionID)
  })
  await context.tool.hook("execute.after", async (event) => {
    const { tool, sessionID, input, result } = event
    if (tool !== "shell" || !Array.isArray(result?.content)) return
    const text = await hook("PostToolUse", sessionID, shellCall(tool, input, textOf(result.content), result.metadata?.exit))
    if (text) event.result = { ...result, content: [...result.content, { type: "text", text }] }
  })

  const stopping = new AbortController()
  let lastEnded
  async function captureAtTurnEnds() {
    for await (const { type, data } of context.event.subscribe({ signal: stopping.signal })) {
      if (!TURN_ENDS.includes(type) || !working.delete(data.sessionID)) continue
      lastEnded = data.sessionID
      hook("Stop", lastEnded)
    }
  }
  captureAtTurnEnds().catch(() => {})

  return async () => {
    stopping.abort()
    if (lastEnded) working.add(lastEnded) // The signal that ends opencode may have ended that turn's hook too.
    for (const session of working) hook("Stop", session)
    await Promise.all(running)
  }
}

export default { id: "foldmem", server: version1, setup: version2 }
