// Written by `foldmem install --fold`, and removed by `foldmem uninstall`.
// Before each request, this replaces old messages with foldmem's map. opencode's own history stays whole.
import { execFile } from "node:child_process"

const [program, ...words] = ["foldmem", "hook", "HOST", "--fold"]
const TIMEOUT = 30_000
const UNFOLD_CALL = 'the tool foldmem_unfold with {"handle": "HANDLE"}'
const ATTACHMENT_BYTES = 6_400 // An image costs about as much as this much text, whatever its size.
const MAX_OUTPUT_TOKENS = 32_000 // opencode keeps at most this much free for a reply.
const TEXT_START_CHARS = 1_000

const ask = (request) =>
  new Promise((resolve, reject) => {
    const child = execFile(program, words, { timeout: TIMEOUT }, (error, output) => (error ? reject(error) : resolve(output)))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(request))
  }).then(JSON.parse)

function bytesOf({ type, text, state = {} }) {
  if (type === "file") return ATTACHMENT_BYTES
  const output = state.time?.compacted ? "" : (state.output ?? state.error)
  return Buffer.byteLength(JSON.stringify([text, state.input, output])) + ATTACHMENT_BYTES * (state.attachments?.length ?? 0)
}

function asEntry({ info, parts }) {
  const calls = parts.filter((part) => part.type === "tool").map((part) => part.callID)
  const texts = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text)
  return {
    role: info.role,
    id: info.id,
    fingerprint: [info.role, info.time.created, ...calls].join(" "), // A fork's copies have new ids, but keep these.
    text: texts.join("\n").slice(0, TEXT_START_CHARS),
    calls,
    answers: calls,
    bytes: parts.reduce((sum, part) => sum + bytesOf(part), 0),
  }
}

function usedTokens(messages) {
  const tokens = messages.findLast(({ info }) => info.role === "assistant" && !info.summary)?.info.tokens
  return tokens ? tokens.input + tokens.cache.read + tokens.cache.write : 0
}

// Claude's thinking is signed together with all that came before it. Other models' reasoning stays valid.
const isBoundThinking = (part) =>
  part.type === "reasoning" && /"(signature|redactedData)"/.test(JSON.stringify(part.metadata ?? {}))

function folded(messages, { text, carried, start, stale_before }) {
  const kept = []
  for (const [index, { info, parts }] of messages.entries()) {
    if (index < start && !carried.includes(index)) continue
    kept.push({ info, parts: index < stale_before ? parts.filter((part) => !isBoundThinking(part)) : parts })
  }
  const { info } = messages.find((message) => message.info.role === "user")
  const id = `${info.id}foldmem`
  const part = { id: `prt_${id}`, sessionID: info.sessionID, messageID: id, type: "text", synthetic: true, text }
  return [{ info: { ...info, id }, parts: [part] }, ...kept]
}

export const FoldmemFold = async ({ client, directory }) => {
  const lastCuts = new Map() // By session, for when foldmem does not answer.
  let providers

  async function compactionLimit({ providerID, modelID }) {
    providers ??= (await client.config.providers()).data.providers
    const limit = providers.find((provider) => provider.id === providerID)?.models[modelID]?.limit
    if (!limit?.context) return undefined
    return limit.input || limit.context - Math.min(limit.output || MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS)
  }

  async function cutFor(messages) {
    const { sessionID, model } = messages.findLast(({ info }) => info.role === "user").info
    try {
      const cut = await ask({
        session_id: sessionID,
        cwd: directory,
        occasion: "request",
        unfold_call: UNFOLD_CALL,
        limit: await compactionLimit(model),
        used_tokens: usedTokens(messages),
        entries: messages.map(asEntry),
      })
      lastCuts.set(sessionID, { cut, lastId: messages[cut.stale_before - 1]?.info.id })
      return cut
    } catch {
      const { cut, lastId } = lastCuts.get(sessionID)
      return messages[cut.stale_before - 1]?.info.id === lastId ? cut : {}
    }
  }

  return {
    // It never rejects: an exception here would fail the user's request.
    "experimental.chat.messages.transform": async (_input, { messages }) => {
      try {
        const cut = await cutFor(messages)
        if (cut.text) messages.splice(0, messages.length, ...folded(messages, cut)) // Only a change in place counts.
      } catch {}
    },
  }
}
