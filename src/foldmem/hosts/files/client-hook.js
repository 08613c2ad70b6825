const HOOK_TIMEOUT = 10_000
const running = new Set()

// Sends an event, and resolves to the text to inject, if any. It never rejects, as that would fail the user's prompt.
function send(event) {
  const answer = ask(event, HOOK_TIMEOUT)
    .then((output) => output.hookSpecificOutput.additionalContext)
    .catch(() => "")
    .finally(() => running.delete(answer))
  running.add(answer)
  return answer
}

// Returns the fields of the event that follows a shell command.
const shellCall = (tool, input, output, failed) => ({
  tool_name: tool,
  tool_input: input,
  [failed ? "error" : "tool_response"]: output,
})

const textOf = (blocks) => blocks.filter((block) => block.type === "text").map((block) => block.text).join("\n")
