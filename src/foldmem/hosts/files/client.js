// Written by `foldmem install`, and removed by `foldmem uninstall`.
import { execFile } from "node:child_process"

const [program, ...words] = ["foldmem", "hook", "HOST"]

// Runs foldmem with a request on its standard input, and resolves to its answer.
const ask = (request, timeout) =>
  new Promise((resolve, reject) => {
    const settle = (error, output) => (error ? reject(error) : resolve(output))
    const child = execFile(program, words, { timeout, windowsHide: true }, settle)
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(request))
  }).then(JSON.parse)
