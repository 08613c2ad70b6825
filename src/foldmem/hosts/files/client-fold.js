const FOLD_TIMEOUT = 30_000
const ATTACHMENT_BYTES = 6_400 // An image costs about as much as this much text, whatever its size.
const TEXT_START_CHARS = 1_000

const lastCuts = new Map() // By session, for when foldmem does not answer.

const jsonBytes = (value) => Buffer.byteLength(JSON.stringify(value))

// Returns the cut for a history that is about to be sent. It has no text if nothing is folded.
async function cutFor(request) {
  const lastCovered = (cut) => request.entries[cut.stale_before - 1]?.fingerprint
  try {
    const cut = await ask({ occasion: "request", ...request }, FOLD_TIMEOUT)
    lastCuts.set(request.session_id, { cut, fingerprint: lastCovered(cut) })
    return cut
  } catch {
    const { cut = {}, fingerprint } = lastCuts.get(request.session_id) ?? {}
    return lastCovered(cut) === fingerprint ? cut : {}
  }
}

// Returns the messages that follow a cut's map. Claude's thinking is signed together with all that came before it, so
// what it thought before the fold must go. Other models' reasoning stays valid.
function kept(messages, { carried, start, stale_before }, withoutSignedThinking) {
  const result = []
  for (const [index, message] of messages.entries()) {
    if (index < start && !carried.includes(index)) continue
    result.push(index < stale_before ? withoutSignedThinking(message) : message)
  }
  return result
}
