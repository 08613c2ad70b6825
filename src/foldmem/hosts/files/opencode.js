// Written by `foldmem install`, and removed by `foldmem uninstall`. It passes opencode's events to foldmem's hook.
import { spawn } from "node:child_process"

const [program, ...words] = ["foldmem", "hook", "opencode"]
const TIMEOUT = 10_000

export const Foldmem = async ({ directory }) => {
  const running = new Set()
  const subagents = new Set()
  const recoveries = new Map()

  // Resolves to the text to inject, if any. It never rejects: an exception here would fail the user's prompt.
  const hook = (name, session, more) => {
    const answer = new Promise((resolve) => {
      const child = spawn(program, words, { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT })
      let output = ""
      child.stdout.setEncoding("utf8").on("data", (data) => (output += data))
      child.on("error", () => resolve("")).on("close", () => resolve(output))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...more }))
    })
      .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
      .catch(() => "")
      .finally(() => running.delete(answer))
    running.add(answer)
    return answer
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts?.length) return
      await recoveries.get(sessionID)
      recoveries.delete(sessionID)
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
      const text = await hook(subagents.has(sessionID) ? "SubagentStart" : "UserPromptSubmit", sessionID, { prompt })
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
      const ended = result.metadata?.exit ? { error: result.output } : { tool_response: result.output }
      const text = await hook("PostToolUse", sessionID, { tool_name: tool, tool_input: args, ...ended })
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
