// Before each request, this replaces old messages with foldmem's map. opencode's own history stays whole.
// Its two versions share no interface, so there is an adapter for each. Neither rejects, as that would fail the request.
const MAX_OUTPUT_TOKENS = 32_000 // opencode keeps at most this much free for a reply.

// Returns the tokens at which opencode would compact.
function usable(limit) {
  if (!limit?.context) return undefined
  return limit.input || limit.context - Math.min(limit.output || MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS)
}

const sent = (tokens) => (tokens ? tokens.input + tokens.cache.read + tokens.cache.write : 0)

const isSignedThinking = (part) =>
  part.type === "reasoning" && /"(signature|redactedData)"/.test(JSON.stringify(part.metadata ?? part.providerMetadata ?? {}))

async function version1({ client, directory }) {
  let providers

  function bytesOf({ type, text, state = {} }) {
    if (type === "file") return ATTACHMENT_BYTES
    const output = state.time?.compacted ? "" : (state.output ?? state.error)
    return jsonBytes([text, state.input, output]) + ATTACHMENT_BYTES * (state.attachments?.length ?? 0)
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

  function mapMessage(messages, text) {
    const { info } = messages.find((message) => message.info.role === "user")
    const id = `${info.id}foldmem`
    const part = { id: `prt_${id}`, sessionID: info.sessionID, messageID: id, type: "text", synthetic: true, text }
    return { info: { ...info, id }, parts: [part] }
  }

  const withoutSignedThinking = ({ info, parts }) => ({ info, parts: parts.filter((part) => !isSignedThinking(part)) })

  async function fold(messages) {
    const { sessionID, model } = messages.findLast(({ info }) => info.role === "user").info
    providers ??= (await client.config.providers()).data.providers
    const cut = await cutFor({
      session_id: sessionID,
      cwd: directory,
      unfold_call: 'the tool foldmem_unfold with {"handle": "HANDLE"}',
      limit: usable(providers.find((provider) => provider.id === model.providerID)?.models[model.modelID]?.limit),
      used_tokens: sent(messages.findLast(({ info }) => info.role === "assistant" && !info.summary)?.info.tokens),
      entries: messages.map(asEntry),
    })
    if (!cut.text) return
    // Only a change in place counts.
    messages.splice(0, messages.length, mapMessage(messages, cut.text), ...kept(messages, cut, withoutSignedThinking))
  }

  return { "experimental.chat.messages.transform": (_input, { messages }) => fold(messages).catch(() => {}) }
}

async function version2(context) {
  if (!context.session?.hook) return // Version 1 calls this too, with less.

  function bytesOf({ type, text, input, result }) {
    if (type === "media" || type === "file") return ATTACHMENT_BYTES
    if (result?.type === "content") return result.value.reduce((sum, part) => sum + bytesOf(part), 0)
    return jsonBytes([text, input, result])
  }

  function asEntry({ id, role, content }) {
    const ofType = (type) => content.filter((part) => part.type === type)
    const answers = ofType("tool-result").map((part) => part.id)
    return {
      role,
      id,
      fingerprint: [role, id, ...answers].join(" "),
      text: ofType("text").map((part) => part.text).join("\n").slice(0, TEXT_START_CHARS),
      calls: ofType("tool-call").map((part) => part.id),
      answers,
      bytes: content.reduce((sum, part) => sum + bytesOf(part), 0),
    }
  }

  const withoutSignedThinking = (message) => ({ ...message, content: message.content.filter((part) => !isSignedThinking(part)) })

  async function fold({ sessionID, model, messages }) {
    const [models, stored] = await Promise.all([context.model.list(), context.session.context({ sessionID })])
    const cut = await cutFor({
      session_id: sessionID,
      cwd: context.location.directory,
      unfold_call: 'execute with: return await tools.foldmem.unfold({handle: "HANDLE"})',
      limit: usable(models.data.find((each) => each.providerID === model.providerID && each.id === model.id)?.limit),
      used_tokens: sent(stored.findLast((message) => message.type === "assistant" && message.tokens)?.tokens),
      entries: messages.map(asEntry),
    })
    if (!cut.text) return
    const map = { role: "user", content: [{ type: "text", text: cut.text }] }
    messages.splice(0, messages.length, map, ...kept(messages, cut, withoutSignedThinking))
  }

  // A summary and a side question are asked for with the whole history too.
  for (const name of ["context", "compaction", "generate"]) {
    await context.session.hook(name, (request) => fold(request).catch(() => {}))
  }
}

export default { id: "foldmem-fold", server: version1, setup: version2 }
